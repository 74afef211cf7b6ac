package redact_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/assent/assent/internal/redact"
)

const curl = `curl -H "Authorization: Bearer s3cr3t-t0ken" https://api.example.com/x`

func BenchmarkSmallCall(b *testing.B) {
	for name, command := range map[string]string{"plain": "git push --force origin main", "secret": curl} {
		args := fmt.Appendf(nil, `{"command":%q,"timeout":120}`, command)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := redact.JSON(args); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkScaling repeats ordinary and awkward texts to two sizes, as a command, a file of secrets
// and other text. Time is linear if both sizes have the same rate.
func BenchmarkScaling(b *testing.B) {
	for i, unit := range []string{
		"The quick brown fox. ", curl + "\n", "token=", "token=a@", `token="a" `, "Bearer ", "A=(", `A="`, "${", "<<'", ">", "a>", "\\",
		"a://", "://a:", "eyJab.", "-u ", "-p ", "'-pa", "'-u'", "Cookie: a; ", "Cookie=; ", pemBegin + "\n", skKey + " ", skKey + ":", "12345:", `"env."`, "\u202E", "token=a.",
		"password='", "$(", "a|", "echo a >.env\n", "mysql -pa ", "sudo ", "sh -c ", "@tcp(", "a;", "PASSWORD=a ", "A=$B;", "env ", "set ", "a=a,", "-- ssh a ",
	} {
		for _, size := range []int{16 << 10, 200 << 10} {
			text := "x token=abc " + strings.Repeat(unit, size/len(unit))
			args, err := json.Marshal(map[string]string{"command": text, "path": ".env", "content": text, "note": text})
			if err != nil {
				b.Fatal(err)
			}
			b.Run(fmt.Sprintf("%d/%dKiB", i, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(args)))
				for b.Loop() {
					masked, _, err := redact.JSON(args)
					if err != nil {
						b.Fatal(err)
					}
					redact.Visible(string(masked))
				}
			})
		}
	}
}

func BenchmarkLargeJSON(b *testing.B) {
	for name, element := range map[string]string{"numbers": `0`, "fields": `{"a":"b","token":"c"}`, "argv": `"--token","x"`} {
		args := []byte("[" + strings.Repeat(element+",", 4<<20/(len(element)+1)) + element + "]")
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(args)))
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := redact.JSON(args); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
