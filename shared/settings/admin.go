package settings

import (
	"fmt"
	"net"
)

// Admin has the settings of admin-svc.
type Admin struct {
	APIAddr        string `name:"api-addr" env:"HOTARU_API_ADDR" default:"127.0.0.1:9710" help:"Where the API is served."`
	ConsoleAddr    string `env:"HOTARU_CONSOLE_ADDR" default:"127.0.0.1:9720" help:"Where the web console is served, or off."`
	AdminPassword  string `env:"HOTARU_ADMIN_PASSWORD" help:"The password of the user admin, at the first start. Default: generated and shown once."`
	IntegrationKey string `env:"HOTARU_INTEGRATION_KEY" help:"The key for every executor, at the first start. Default: generated and shown once."`
}

// ListenForConsole opens the console's address. The listener is nil if the console is off.
func (a Admin) ListenForConsole() (net.Listener, error) {
	if a.ConsoleAddr == "off" {
		return nil, nil
	}
	return Listen("console-addr", a.ConsoleAddr)
}

// ShowSecrets prints those that were generated. They go to standard output and
// not to the log, which is often shipped elsewhere.
func ShowSecrets(adminPassword, integrationKey string) {
	fmt.Println("This is the first start. Keep the following; it is not shown again.")
	if adminPassword != "" {
		fmt.Println("  password of the user admin:", adminPassword)
	}
	if integrationKey != "" {
		fmt.Println("  integration key:", integrationKey)
	}
}
