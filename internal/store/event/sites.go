package event

import "strings"

// site is a place that visitors come from.
type site struct {
	// source is its first name in knownSites.
	source string
	channels
}

// knownSites has a semicolon between sites, and a comma between a site's names: domains (which cover
// their subdomains), usual values of utm_source, Android app ids, and as "name.*" a brand with a site per country.
var knownSites = indexSites(map[channels]string{
	searchChannels: `
		google.com, google.*, google, adwords, googleads, google_ads, google-ads, googleadservices.com,
			syndicatedsearch.goog, com.google.android.googlequicksearchbox;
		bing.com, bing, bingads, com.microsoft.bing; yahoo.com, yahoo.*, yahoo; yandex.com, yandex.*, yandex, ya.ru;
		duckduckgo.com, duckduckgo, ddg, duck.com; baidu.com, baidu; ecosia.org, ecosia; search.brave.com, brave;
		qwant.com, qwant; startpage.com, startpage; kagi.com, kagi; naver.com, naver; seznam.cz, seznam;
		sogou.com, sogou; daum.net; so.com; sm.cn; ask.com; search.aol.com; mojeek.com; swisscows.com;
		metager.org, metager.de; presearch.com; dogpile.com; lycos.com; coccoc.com; petalsearch.com; yep.com;
		go.mail.ru; rambler.ru; suche.web.de; suche.gmx.net; suche.t-online.de; marginalia-search.com`,

	aiChannels: `
		chatgpt.com, chatgpt, openai, chat.openai.com, com.openai.chatgpt; claude.ai, claude, com.anthropic.claude;
		perplexity.ai, perplexity, perplexity.com; gemini.google.com, gemini, bard.google.com, com.google.android.apps.bard;
		aistudio.google.com; notebooklm.google.com; deepseek.com, deepseek; grok.com, grok; chat.mistral.ai, mistral;
		copilot.microsoft.com, copilot, copilot.com, copilot.cloud.microsoft; meta.ai; you.com; phind.com; poe.com;
		pi.ai; duck.ai; kimi.com; chat.qwen.ai; doubao.com; character.ai`,

	socialChannels: `
		facebook.com, facebook, fb, fb.com, fb.me; meta; messenger.com, com.facebook.orca; instagram.com, instagram, ig;
		threads.com, threads, threads.net, com.instagram.barcelona; x.com, x, twitter, twitter.com, t.co;
		linkedin.com, linkedin, lnkd.in; reddit.com, reddit, redd.it; pinterest.com, pinterest.*, pinterest, pin.it;
		snapchat.com, snapchat; bsky.app, bluesky, bsky, xyz.blueskyweb.app; mastodon; mastodon.social; mastodon.online;
		fosstodon.org; hachyderm.io; lemmy.world; news.ycombinator.com, hackernews, hn; lobste.rs;
		producthunt.com, producthunt; indiehackers.com; whatsapp.com, whatsapp, wa.me; telegram.org, telegram, t.me;
		discord.com, discord, discord.gg; slack.com, slack; quora.com, quora; tumblr.com, tumblr; medium.com; dev.to;
		stackoverflow.com; stackexchange.com; serverfault.com; superuser.com; slashdot.org; digg.com; stumbleupon.com;
		flipboard.com, flipboard.app; flickr.com; meetup.com; nextdoor.com; xing.com; vk.com, vk, com.vkontakte.android;
		ok.ru; line.me, jp.naver.line.android; weibo.com, weibo; weixin.qq.com, wechat, com.tencent.mm; zhihu.com;
		douban.com; xiaohongshu.com; b.hatena.ne.jp; blog.naver.com; cafe.naver.com;
		plus.google.com, plus.url.google.com; groups.google.com`,

	videoChannels: `
		youtube.com, youtube, yt, youtu.be, com.google.android.youtube; tiktok.com, tiktok, com.zhiliaoapp.musically;
		vimeo.com, vimeo; twitch.tv, twitch; douyin.com; kick.com; dailymotion.com; rumble.com; odysee.com; bilibili.com;
		youku.com; iqiyi.com; nicovideo.jp; rutube.ru; wistia.com; loom.com; ted.com; netflix.com; hulu.com; disneyplus.com`,

	shoppingChannels: `
		amazon.com, amazon.*, amazon, amzn.to; ebay.com, ebay.*, ebay; etsy.com, etsy; shopify.com, shopify; shop.app;
		walmart.com, walmart; aliexpress.com, aliexpress; shopping.google.com, google shopping; igshopping;
		idealo.de, idealo.*; mercadolibre.com, mercadolibre.*, mercadolivre.com.br; rakuten.com, rakuten.*;
		shopee.com, shopee.*; lazada.com, lazada.*; zalando.com, zalando.*; pricerunner.com, pricerunner.*; target.com;
		bestbuy.com; alibaba.com; temu.com; taobao.com; jd.com; flipkart.com; allegro.pl;
		shopping.yahoo.com, shopping.yahoo.co.jp; shopping.naver.com; market.yandex.ru`,

	emailChannels: `
		email, e-mail, e_mail, e mail; newsletter; mailchimp, list-manage.com; klaviyo;
		mail.google.com, gmail, gmail.com, com.google.android.gm; mail.yahoo.com, mail.yahoo.co.jp;
		outlook.com, outlook, outlook.live.com, mail.live.com, outlook.office.com, outlook.office365.com,
			com.microsoft.office.outlook;
		mail.aol.com; mail.proton.me, ch.protonmail.android; app.fastmail.com; app.hey.com; app.tuta.com; mail.zoho.com;
		mail.superhuman.com; e.mail.ru; mail.yandex.com, mail.yandex.ru; mail.qq.com; mail.163.com; mail.naver.com;
		mail.daum.net; email.seznam.cz; navigator.gmx.net; navigator.web.de`,

	smsChannels:  `sms`,
	pushChannels: `firebase`,

	// These sit under a brand above without being its search or its shop.
	referralChannels: `
		android.google.com; calendar.google.com; chat.google.com; classroom.google.com; cloud.google.com; code.google.com;
		developers.google.com; docs.google.com; drive.google.com; keep.google.com; meet.google.com; play.google.com;
		sites.google.com; support.google.com; translate.google.com; aws.amazon.com`,

	// These have several names, and say nothing of the channel.
	{}: `github.com, github; substack.com, substack; wikipedia.org, wikipedia`,
})

func indexSites(lists map[channels]string) map[string]site {
	index := map[string]site{}
	for kind, list := range lists {
		for names := range strings.SplitSeq(list, ";") {
			source, _, _ := strings.Cut(names, ",")
			for name := range strings.SplitSeq(names, ",") {
				index[strings.TrimSpace(name)] = site{strings.TrimSpace(source), kind}
			}
		}
	}
	return index
}

// siteOfHost looks a host up by each domain above it, and then as a brand under any
// country's ending. A site that is not known goes by its registrable domain.
func siteOfHost(host string) site {
	for domain := range domainsOf(hostname(host)) {
		if found, ok := knownSites[domain]; ok {
			return found
		}
	}
	domain := registrable(host)
	if brand, _, dotted := strings.Cut(domain, "."); dotted && knownSites[brand+".*"] != (site{}) {
		return knownSites[brand+".*"]
	}
	return site{source: domain}
}

// siteOfApp reads an Android app's id, which is its maker's domain backwards.
func siteOfApp(id string) site {
	if found, ok := knownSites[id]; ok {
		return found
	}
	return siteOfHost(backwards(id))
}

// siteOfTag reads a utm_source in lower case: a site's name or address, or any other word.
func siteOfTag(tag string) site {
	switch tag = strings.TrimSpace(tag); {
	case tag == "" || tag == "direct" || tag == "(direct)" || tag == "$direct":
		return site{}
	case knownSites[tag] != site{}:
		return knownSites[tag]
	case strings.Contains(tag, "://"):
		return siteOfHost(parseLink(tag).host)
	case isDomainName(tag):
		return siteOfHost(tag)
	default:
		return site{source: tag}
	}
}
