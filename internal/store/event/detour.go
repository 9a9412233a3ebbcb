package event

import (
	"slices"
	"strings"
)

// A detour is a page that a site sends its own visitors to, to pay or to sign in.
// Whoever comes back from one was not won by it.

// detourDomains cover their subdomains. The home page of a company that has a
// separate host for its detours is not here, as it links to its customers.
var detourDomains = setOf(`
	buy.stripe.com billing.stripe.com connect.stripe.com hooks.stripe.com invoice.stripe.com js.stripe.com
	donate.stripe.com paypal.com paypal.me venmo.com braintreegateway.com klarna.com sofort.com afterpay.com
	clearpay.co.uk affirm.com adyen.com adyenpayments.com mollie.com ideal.nl buy.paddle.com square.link
	onfastspring.com chargebee.com recurly.com 2checkout.com authorize.net worldpay.com sagepay.com opayo.eu.elavon.com
	cardinalcommerce.com arcot.com rsa3dsauth.com rsa3dsauth.co.uk securesuite.co.uk securesuite.net cybersource.com
	saferpay.com datatrans.com payone.com computop-paygate.com giropay.de paydirekt.de trustly.com vipps.no mobilepay.dk
	twint.ch redsys.es payplug.com paybox.com przelewy24.pl payu.com payu.in razorpay.com paytm.in paystack.com
	flutterwave.com alipay.com mercadopago.com mercadopago.com.br mercadopago.com.ar mercadopago.com.mx
	pagseguro.uol.com.br yoomoney.ru commerce.coinbase.com bitpay.com

	appleid.apple.com idmsa.apple.com account.live.com microsoftonline.com b2clogin.com ciamlogin.com auth0.com okta.com
	okta-emea.com onelogin.com duosecurity.com amazoncognito.com cloudflareaccess.com accounts.dev authkit.app
	login.gov id.atlassian.com access.line.me nid.naver.com kauth.kakao.com passport.yandex.ru id.vk.com`)

// detourLabels start the hosts of detours, whoever runs them: accounts.google.com, checkout.stripe.com, a bank's 3ds.
var detourLabels = setOf(`accounts auth login oauth signin sso idp checkout pay payment payments 3ds 3dsecure acs`)

// detourPaths are the detours of sites that are a source too. A browser mostly cuts a referrer's path, and then only
// the query of the page that was returned to can tell.
var detourPaths = map[string][]string{
	"github.com":   {"/login", "/sessions/"},
	"gitlab.com":   {"/oauth/", "/users/sign_in"},
	"facebook.com": {"/login", "/dialog/oauth"},
	"linkedin.com": {"/oauth/", "/uas/login"},
	"x.com":        {"/i/oauth2/", "/oauth/"},
	"twitter.com":  {"/i/oauth2/", "/oauth/"},
	"discord.com":  {"/oauth2/"},
	"slack.com":    {"/oauth", "/openid/"},
	"amazon.com":   {"/ap/"},
}

func isDetour(host, path string) bool {
	name, owner := hostname(host), registrable(host)
	if label, _, _ := strings.Cut(name, "."); detourLabels[label] && name != owner {
		return true
	}
	for domain := range domainsOf(name) {
		if detourDomains[domain] {
			return true
		}
	}
	return slices.ContainsFunc(detourPaths[owner], func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// returnParameters are what OAuth, Stripe and PayPal add to the address that a detour ends at. Each comes as a pair.
var returnParameters = [...][2]string{{"code", "state"}, {"oauth_token", "oauth_verifier"}, {"payment_intent", "redirect_status"}, {"token", "PayerID"}}

// shortestState is the least length of a pair's second value. A state of two letters is a place.
const shortestState = 3

func endsDetour(query string) bool {
	return slices.ContainsFunc(returnParameters[:], func(pair [2]string) bool {
		return parameter(query, pair[0]) != "" && len(parameter(query, pair[1])) >= shortestState
	})
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
