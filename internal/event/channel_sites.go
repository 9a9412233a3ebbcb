package event

// knownSites holds usual values of utm_source, domains (which cover their
// subdomains), Android app ids, and as "name.*" brands with a site per country.
var knownSites = indexNames(map[channels]string{
	searchChannels: `
		google, adwords, googleads, google_ads, google-ads, bing, yahoo, duckduckgo, ddg, baidu, yandex, ecosia,
		brave, qwant, startpage, kagi, naver, seznam, sogou,
		google.*, yahoo.*, yandex.*, bing.com, duckduckgo.com, duck.com, baidu.com, ya.ru, ecosia.org,
		search.brave.com, qwant.com, startpage.com, kagi.com, naver.com, daum.net, seznam.cz, sogou.com, so.com,
		sm.cn, ask.com, search.aol.com, mojeek.com, swisscows.com, metager.de, metager.org, presearch.com,
		dogpile.com, lycos.com, coccoc.com, petalsearch.com, yep.com, go.mail.ru, rambler.ru, suche.web.de,
		suche.gmx.net, suche.t-online.de, marginalia-search.com, googleadservices.com, syndicatedsearch.goog,
		com.google.android.googlequicksearchbox`,

	aiChannels: `
		chatgpt, openai, claude, perplexity, gemini, copilot, deepseek, grok, mistral,
		chatgpt.com, chat.openai.com, claude.ai, perplexity.ai, perplexity.com, gemini.google.com, bard.google.com,
		aistudio.google.com, notebooklm.google.com, copilot.microsoft.com, copilot.com, copilot.cloud.microsoft,
		deepseek.com, grok.com, meta.ai, chat.mistral.ai, you.com, phind.com, poe.com, pi.ai, duck.ai, kimi.com,
		chat.qwen.ai, doubao.com, character.ai, com.openai.chatgpt, com.anthropic.claude, ai.perplexity.app.android`,

	socialChannels: `
		facebook, fb, meta, instagram, ig, threads, twitter, x, linkedin, reddit, pinterest, snapchat, bluesky, bsky,
		mastodon, hackernews, hn, producthunt, whatsapp, telegram, discord, slack, quora, tumblr, vk, wechat, weibo,
		facebook.com, fb.com, fb.me, messenger.com, instagram.com, threads.net, threads.com, twitter.com, x.com,
		t.co, linkedin.com, lnkd.in, reddit.com, redd.it, pinterest.*, pin.it, snapchat.com, bsky.app,
		mastodon.social, mastodon.online, fosstodon.org, hachyderm.io, lemmy.world, news.ycombinator.com,
		lobste.rs, producthunt.com, indiehackers.com, whatsapp.com, wa.me, t.me, telegram.org, discord.com,
		discord.gg, slack.com, quora.com, tumblr.com, medium.com, dev.to, stackoverflow.com, stackexchange.com,
		serverfault.com, superuser.com, slashdot.org, digg.com, stumbleupon.com, flipboard.com, flickr.com,
		meetup.com, nextdoor.com, xing.com, vk.com, ok.ru, line.me, weibo.com, weixin.qq.com, zhihu.com,
		douban.com, xiaohongshu.com, b.hatena.ne.jp, blog.naver.com, cafe.naver.com, plus.google.com,
		plus.url.google.com, groups.google.com, com.facebook.katana, com.instagram.android, com.twitter.android,
		com.linkedin.android, com.reddit.frontpage, com.pinterest, com.slack, org.telegram.messenger`,

	videoChannels: `
		youtube, yt, tiktok, vimeo, twitch,
		youtube.com, youtu.be, tiktok.com, douyin.com, vimeo.com, twitch.tv, kick.com, dailymotion.com, rumble.com,
		odysee.com, bilibili.com, youku.com, iqiyi.com, nicovideo.jp, rutube.ru, wistia.com, loom.com, ted.com,
		netflix.com, hulu.com, disneyplus.com, com.google.android.youtube`,

	shoppingChannels: `
		amazon, ebay, etsy, shopify, walmart, aliexpress, google shopping, igshopping,
		amazon.*, ebay.*, idealo.*, mercadolibre.*, rakuten.*, shopee.*, lazada.*, zalando.*, pricerunner.*,
		amzn.to, etsy.com, shopify.com, shop.app, walmart.com, target.com, bestbuy.com, alibaba.com, aliexpress.com,
		temu.com, taobao.com, jd.com, flipkart.com, allegro.pl, mercadolivre.com.br, shopping.google.com,
		shopping.yahoo.com, shopping.yahoo.co.jp, shopping.naver.com, market.yandex.ru`,

	emailChannels: `
		email, e-mail, e_mail, e mail, newsletter, gmail, outlook, mailchimp, klaviyo,
		mail.google.com, gmail.com, outlook.com, outlook.live.com, mail.live.com, outlook.office.com,
		outlook.office365.com, mail.yahoo.com, mail.yahoo.co.jp, mail.aol.com, mail.proton.me, app.fastmail.com,
		app.hey.com, app.tuta.com, mail.zoho.com, mail.superhuman.com, e.mail.ru, mail.yandex.ru, mail.yandex.com,
		mail.qq.com, mail.163.com, mail.naver.com, mail.daum.net, email.seznam.cz, navigator.gmx.net,
		navigator.web.de, list-manage.com, com.google.android.gm, com.microsoft.office.outlook`,

	smsChannels:  `sms`,
	pushChannels: `firebase`,

	// These sit under a brand above without being its search or its shop.
	referralChannels: `
		accounts.google.com, calendar.google.com, chat.google.com, classroom.google.com, cloud.google.com,
		code.google.com, developers.google.com, docs.google.com, drive.google.com, keep.google.com, meet.google.com,
		play.google.com, sites.google.com, support.google.com, translate.google.com, aws.amazon.com`,
})
