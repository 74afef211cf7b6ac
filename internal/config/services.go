package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/services"
)

func defaultServices() map[string]map[string]string {
	sections := map[string]map[string]string{}
	for _, kind := range services.All() {
		sections[kind.Service] = map[string]string{}
		for _, setting := range kind.Settings {
			sections[kind.Service][setting.Key] = setting.Default
		}
	}
	return sections
}

// serviceKeys lists the keys of every chat service's section.
func (c *Config) serviceKeys() (keys []key) {
	parsers := map[chat.SettingType]func(string) (string, bool){chat.Text: filled, chat.Address: BaseURL, chat.SecretFile: c.Home.secretPath}
	for _, kind := range services.All() {
		for _, setting := range kind.Settings {
			parse := func(text string) (string, bool) {
				value, ok := parsers[setting.Type](text)
				c.services[kind.Service][setting.Key] = value
				return value, ok && (setting.Valid == nil || setting.Valid(value))
			}
			keys = append(keys, text(kind.Service+"."+setting.Key, new(string), parse, setting.Want))
		}
	}
	return keys
}

func (c *Config) serviceMistakes(root map[string]any) (mistakes []mistake) {
	named := func(path string) bool { return lookUp(root, path) != nil }
	for _, kind := range services.All() {
		if kind.Check == nil {
			continue
		}
		for _, found := range kind.Check(named, c.services[kind.Service]) {
			mistakes = append(mistakes, mistake{kind.Service + "." + found.Key, found.Message})
		}
	}
	return mistakes
}

// ChatSecretFiles lists the files that the chat services' settings name. Some are empty.
func (c *Config) ChatSecretFiles() (files []string) {
	for _, kind := range services.All() {
		for _, setting := range kind.Settings {
			if setting.Type == chat.SecretFile {
				files = append(files, c.services[kind.Service][setting.Key])
			}
		}
	}
	return files
}

// ChatSettings returns a service's settings without its tokens.
func (c *Config) ChatSettings(kind chat.Kind) chat.Settings {
	values := c.services[kind.Service]
	return chat.Settings{
		Values: values, Tokens: map[string]string{}, PublicURL: c.PublicURL, Turns: len(c.Chat.Command) > 0,
		ReadSecret: func(key string) (string, error) {
			secret, err := ReadTokenFile(values[key])
			if err != nil {
				return "", fmt.Errorf("%w; correct that file, or %s.%s in %s", err, kind.Service, key, c.Home.ConfigFile())
			}
			return secret, nil
		},
	}
}

// ChatService is ChatSettings with the tokens, each from its variable or else from its file. A
// service has all of its tokens, or none.
func (c *Config) ChatService(kind chat.Kind) (chat.Settings, error) {
	settings := c.ChatSettings(kind)
	var missing *chat.Setting
	for _, setting := range kind.Settings {
		if setting.Token == nil {
			continue
		}
		token, err := readToken(kind, setting, settings)
		if err != nil {
			return settings, err
		}
		if token == "" {
			missing = &setting
			continue
		}
		settings.Tokens[setting.Key] = token
	}
	if missing != nil && len(settings.Tokens) > 0 {
		return settings, fmt.Errorf("%s has no %s; set %s or %s.%s to give it that token, %s",
			kind.Title, missing.Token.Name, missing.Token.Variable, kind.Service, missing.Key, missing.Token.Advice)
	}
	return settings, nil
}

// readToken returns "" if neither the variable nor the key is set.
func readToken(kind chat.Kind, setting chat.Setting, settings chat.Settings) (token string, err error) {
	source := setting.Token.Variable
	switch {
	case os.Getenv(source) != "":
		token, err = CleanToken(os.Getenv(source), source)
	case settings.Values[setting.Key] != "":
		source = settings.Values[setting.Key]
		token, err = settings.ReadSecret(setting.Key)
	default:
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if hasForm(setting.Token, token) {
		return token, nil
	}
	for _, other := range kind.Settings {
		if other.Token != nil && hasForm(other.Token, token) {
			return "", fmt.Errorf("%s holds the %s and not the %s, so the two may be swapped; the %[2]s belongs in %[4]s, or in the file that %s.%s names",
				source, other.Token.Name, setting.Token.Name, other.Token.Variable, kind.Service, other.Key)
		}
	}
	return "", fmt.Errorf("%s does not hold the %s, %s", source, setting.Token.Name, setting.Token.Advice)
}

// hasForm reports whether the whole text looks like such a token.
func hasForm(token *chat.Token, text string) bool {
	return regexp.MustCompile(token.Pattern).FindString(text) == text
}

// TokenSources says where each of a service's tokens can be given.
func TokenSources(kind chat.Kind) string {
	var sources []string
	for _, setting := range kind.Settings {
		if setting.Token != nil {
			sources = append(sources, setting.Token.Variable+" or "+kind.Service+"."+setting.Key)
		}
	}
	return strings.Join(sources, ", and ")
}

// tokenRemedy is for a token that was written into a section of the file.
func tokenRemedy(section string) string {
	kinds := services.All()
	kind := kinds[max(0, slices.IndexFunc(kinds, func(k chat.Kind) bool { return k.Service == section }))]
	var steps []string
	for _, setting := range kind.Settings {
		if token := setting.Token; token != nil {
			steps = append(steps, fmt.Sprintf("put the %s in %s, or in a file that %s.%s names", token.Name, token.Variable, kind.Service, setting.Key))
		}
	}
	return strings.Join(steps, "; ")
}

// IsTokenVariable reports whether a variable is one that holds a chat service's token.
func IsTokenVariable(name string) bool {
	return slices.ContainsFunc(services.Tokens(), func(token chat.Token) bool { return strings.EqualFold(token.Variable, name) })
}

func holdsToken(text string) bool {
	return slices.ContainsFunc(services.Tokens(), func(token chat.Token) bool { return regexp.MustCompile(token.Pattern).MatchString(text) })
}
