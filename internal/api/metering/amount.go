package metering

import (
	"math/big"
	"strings"
)

// Amount is an exact number. It is a 64-bit integer but for an integral, which
// has thousandths, and which a month of a few terabytes takes past 64 bits.
// The zero value is 0.
type Amount struct{ thousandths *big.Int }

var thousand = big.NewInt(1000)

func amountOf(integer int64) Amount {
	if integer == 0 {
		return Amount{}
	}
	return Amount{new(big.Int).Mul(big.NewInt(integer), thousand)}
}

func (a Amount) big() *big.Int {
	if a.thousandths == nil {
		return new(big.Int)
	}
	return a.thousandths
}

func (a Amount) compare(b Amount) int { return a.big().Cmp(b.big()) }

func (a Amount) plus(b Amount) Amount { return Amount{new(big.Int).Add(a.big(), b.big())} }

func (a Amount) greater(b Amount) Amount {
	if a.compare(b) < 0 {
		return b
	}
	return a
}

// String has a fraction only where there is one.
func (a Amount) String() string {
	if a.thousandths == nil {
		return "0"
	}
	whole, fraction := new(big.Int).QuoRem(a.thousandths, thousand, new(big.Int))
	if fraction.Sign() == 0 {
		return whole.String()
	}
	return strings.TrimRight(new(big.Rat).SetFrac(a.thousandths, thousand).FloatString(3), "0")
}

// MarshalJSON implements json.Marshaler.
func (a Amount) MarshalJSON() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (a *Amount) UnmarshalJSON(data []byte) error {
	var exact big.Rat
	if err := exact.UnmarshalText(data); err != nil {
		return err
	}
	a.thousandths = new(big.Int).Quo(new(big.Int).Mul(exact.Num(), thousand), exact.Denom())
	return nil
}
