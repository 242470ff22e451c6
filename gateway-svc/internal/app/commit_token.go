package app

import "sync"

// highestToken is the greatest commit token that the gateway has seen in a command or a roster. It ignores the
// tokens that executors send: a gateway cannot verify them, and a forged one would hide the real one.
type highestToken struct {
	mu   sync.Mutex
	text string
}

func (p *highestToken) observe(token string) {
	if token == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = max(p.text, token)
}

// CommitToken returns the token that executors and the directory are to keep, or "" if there is none yet.
func (g *Gateway) CommitToken() string {
	g.commitToken.mu.Lock()
	defer g.commitToken.mu.Unlock()
	return g.commitToken.text
}
