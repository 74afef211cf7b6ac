package config

// PrivateFiles are the gate's own files, which may lie outside the home. Some are empty, or do not exist.
func (c *Config) PrivateFiles() []string { return c.privateFiles() }
