package autostart

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/assent/assent/internal/agent/hook/userfile"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/config"
)

// KeepTokens makes the chat services' tokens reachable without the environment, which a service of
// the system does not inherit. It returns the files that hold them.
func KeepTokens(c *config.Config) (files []string, err error) {
	for _, kind := range services.All() {
		settings, err := c.ChatService(kind)
		if err != nil {
			return nil, err
		}
		for _, setting := range kind.Settings {
			if settings.Tokens[setting.Key] == "" {
				continue
			}
			file, err := keepToken(c.Home, kind.Service, setting, settings)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// keepToken saves a token under its setting's name, as telegram.token for telegram.token_file.
func keepToken(home config.Home, section string, setting chat.Setting, settings chat.Settings) (file string, err error) {
	name := section + "." + strings.TrimSuffix(setting.Key, "_file")
	token, own, named := settings.Tokens[setting.Key], home.Resolve(name), settings.Values[setting.Key]
	if named != "" && named != own {
		saved, _ := config.ReadTokenFile(named) // empty if it cannot be read
		if saved != token {
			return "", fmt.Errorf("the service would read the %s from %s, which does not hold the one in %s; correct the file, or unset the variable",
				setting.Token.Name, named, setting.Token.Variable)
		}
		return named, nil
	}
	if err := config.WritePrivate(own, token); err != nil {
		return "", err
	}
	if named == own {
		return own, nil
	}
	return own, addKey(home.ConfigFile(), section, setting.Key, name)
}

// addKey adds one key to assent.toml. TOML has several ways to write a table, so each place
// is tried until the result reads back right.
func addKey(path, section, key, value string) error {
	data, err := userfile.Read(path)
	if err != nil {
		return err
	}
	text, newline := string(data), "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	line := fmt.Sprintf("%s = %q%s", key, value, newline)
	var attempts []string
	if header := regexp.MustCompile(`(?m)^[ \t]*\[[ \t]*` + section + `[ \t]*\].*\n`).FindStringIndex(text); header != nil {
		attempts = append(attempts, text[:header[1]]+line+text[header[1]:])
	}
	attempts = append(attempts, strings.TrimLeft(text+newline, "\r\n")+"["+section+"]"+newline+line, section+"."+line+text)
	for _, attempt := range attempts {
		var read map[string]any
		err := toml.Unmarshal([]byte(attempt), &read)
		table, _ := read[section].(map[string]any)
		if err == nil && table[key] == value {
			return userfile.Replace(path, []byte(attempt))
		}
	}
	return fmt.Errorf("%s was left as it is; set %s.%s = %q in it, and try again", path, section, key, value)
}
