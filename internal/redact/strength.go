package redact

import (
	"strings"
	"unicode/utf8"
)

// strength is how unlike an ordinary word a value is. The less its place proves that it is a
// secret, the more strength it needs to be masked.
type strength uint8

const (
	ordinary   strength = iota // swordfish, prod-db, USDC
	mixed                      // hunter2, Summer.2031, prod-db-2
	credential                 // Xk9mQ2vLp7w, s3cr3t-t0ken, Winter2031!
	never                      // more than any value has
)

// longRandom is the length from which random characters are a key whatever stands beside them.
const longRandom = 16

func strengthOf(value string) strength {
	const shortestMixed, shortestCredential = 6, 8
	if len(value) < shortestMixed {
		return ordinary
	}
	hasLetters := countOf(value, func(c byte) bool { return isLetter(c) || c >= utf8.RuneSelf }) > 0
	hasDigits := countOf(value, isDigit) > 0
	hasSymbols := strings.ContainsAny(value, "!@#$%^&*+?")
	mayBeCredential := len(value) >= shortestCredential && !hasSpace(value) && !isPublicID(value)
	switch {
	case !hasLetters:
		return ordinary
	case mayBeCredential && (hasDigits && hasSymbols || looksRandom(value)):
		return credential
	case hasDigits || hasSymbols, countOf(value, isUpper) >= 3 && countOf(value, isLower) >= 3:
		return mixed
	}
	return ordinary
}

// isPublicID reports whether a value names something, though it looks random: an Amazon resource,
// keys to press, a number in hexadecimal, or an account or a currency on Ethereum.
func isPublicID(value string) bool {
	const addressLength = 42
	return startsWith(value, "arn:", "Control+", "Ctrl+", "ctrl+", "Alt+", "alt+", "Shift+", "shift+", "Meta+") ||
		len(value) <= addressLength && strings.HasPrefix(value, "0x") && all(value[len("0x"):], isHex)
}

// looksRandom tells a key from a name made of words, which may have a short random suffix.
func looksRandom(value string) bool {
	const longWord = 12
	if len(value) >= longWord && all(value, isAlnum) && isDigit(value[len(value)-1]) && countOf(value[1:], isUpper) == 0 {
		return true // supersecret123
	}
	random, words := 0, 0
	for start := 0; start < len(value); start++ {
		end := skip(value, start, isAlnum)
		piece := value[start:end]
		if isJumbled(piece) {
			random += len(piece)
		} else if len(piece) > 1 && all(piece, isLetter) {
			words++
		}
		start = end
	}
	return random >= longRandom || words < 2 && 2*random >= len(value)
}

// isJumbled reports whether letters and digits fail to read as words, as those of oauth2Client do.
func isJumbled(piece string) bool {
	words, scraps, numbers := 0, 0, 0
	for start := 0; start < len(piece); {
		end := syllablesEnd(piece, start)
		switch part := piece[start:end]; {
		case isDigit(part[0]):
			numbers++
		case isPronounceable(part):
			words++
		default:
			scraps++
		}
		start = end
	}
	switch {
	case len(piece) < len("t0ken"):
		return false
	case numbers >= 2, scraps+numbers >= 3 && scraps+numbers > words:
		return true
	case scraps >= 2 && words+scraps >= 4 && 3*countOf(piece, isUpper) > len(piece): // its case keeps changing
		return true
	case len(piece) < longRandom:
		return scraps > 0 && numbers > 0 && !isDigit(piece[len(piece)-1])
	}
	return scraps >= max(words, 1) || scraps+numbers >= 4 || numbers > 0 && countOf(piece, isUpper) == 0
}

// syllablesEnd returns the end of the number, the capitals or the camel-case word at i.
func syllablesEnd(s string, i int) int {
	if isDigit(s[i]) {
		return skip(s, i, isDigit)
	}
	capitals := skip(s, i, isUpper)
	if capitals <= i+1 {
		return skip(s, capitals, isLower)
	}
	if isLower(at(s, capitals)) {
		return capitals - 1 // the last one begins the next word
	}
	return capitals
}

func isPronounceable(letters string) bool {
	const mostConsonants = 4
	consonants := 0
	for i := range len(letters) {
		consonants++
		if oneOf(letters[i], "aeiouyAEIOUY") {
			consonants = 0
		}
		if consonants > mostConsonants {
			return false
		}
	}
	return len(letters) >= 3 && consonants < len(letters)
}

// isBase64Line reports whether s is base64 with more capitals than a path or a command would have.
func isBase64Line(s string) bool {
	capitals := countOf(s, isUpper)
	return capitals > 0 && capitals*6 >= len(s) &&
		all(strings.TrimRight(s, "="), func(c byte) bool { return isBase64(c) || isName(c) })
}
