package traffic

import "github.com/griddlehq/griddle/internal/store/event"

type viewport struct{ width, height event.Value }

type device struct {
	agent     event.Value
	viewports choice[viewport]
}

func viewports(sizes ...[2]int64) choice[viewport] {
	all := make([]viewport, len(sizes))
	for i, size := range sizes {
		all[i] = viewport{event.Int(size[0]), event.Int(size[1])}
	}
	return byRank(0.8, all...)
}

var devices = func() choice[device] {
	const (
		windows = "Windows NT 10.0; Win64; x64"
		mac     = "Macintosh; Intel Mac OS X 10_15_7"
		linux   = "X11; Linux x86_64"
		android = "Linux; Android 10; K"
		iPhone  = "iPhone; CPU iPhone OS 18_5 like Mac OS X"
		iPad    = "iPad; CPU OS 18_5 like Mac OS X"

		blink        = "AppleWebKit/537.36 (KHTML, like Gecko) "
		webKit       = "AppleWebKit/605.1.15 (KHTML, like Gecko) "
		chrome       = blink + "Chrome/138.0.0.0 Safari/537.36"
		mobileChrome = "Chrome/138.0.0.0 Mobile Safari/537.36"
		mobileSafari = webKit + "Version/18.5 Mobile/15E148 Safari/604.1"
		firefox      = "Gecko/20100101 Firefox/140.0"
	)
	desktop := viewports([2]int64{1920, 945}, [2]int64{1440, 778}, [2]int64{1536, 730}, [2]int64{1728, 992},
		[2]int64{2560, 1305}, [2]int64{1366, 641}, [2]int64{1280, 585})
	phone := viewports([2]int64{393, 659}, [2]int64{412, 785}, [2]int64{390, 663}, [2]int64{360, 670}, [2]int64{430, 739})
	tablet := viewports([2]int64{820, 1106}, [2]int64{1180, 746}, [2]int64{800, 1172})
	of := func(weight float64, platform, browser string, sizes choice[viewport]) weighted[device] {
		return weighted[device]{weight, device{event.Text("Mozilla/5.0 (" + platform + ") " + browser), sizes}}
	}
	return byWeight([]weighted[device]{
		of(24, windows, chrome, desktop),
		of(18, mac, chrome, desktop),
		of(4, linux, chrome, desktop),
		of(1, "X11; CrOS x86_64 14541.0.0", chrome, desktop),
		of(7, mac, webKit+"Version/18.5 Safari/605.1.15", desktop),
		of(6, windows, chrome+" Edg/138.0.0.0", desktop),
		of(1, windows, chrome+" OPR/120.0.0.0", desktop),
		of(4, windows+"; rv:140.0", firefox, desktop),
		of(3, linux+"; rv:140.0", firefox, desktop),
		of(13, iPhone, mobileSafari, phone),
		of(2, iPhone, webKit+"CriOS/138.0.7204.119 Mobile/15E148 Safari/604.1", phone),
		of(12, android, blink+mobileChrome, phone),
		of(2, android, blink+"SamsungBrowser/28.0 "+mobileChrome, phone),
		of(2, iPad, mobileSafari, tablet),
		of(1, android, chrome, tablet),
	})
}()

var botAgents = texts(1,
	"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
	"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)",
	"Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)",
	"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) HeadlessChrome/138.0.0.0 Safari/537.36",
	"curl/8.14.1",
)
