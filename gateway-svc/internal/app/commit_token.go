package app

import "sync"

// highestToken is the greatest commit token that the gateway has had in a command or a roster.
// Executors' tokens stay out of it: a gateway cannot verify one, and a false one would hide the true.
type highestToken struct {
	mu   sync.Mutex
	text string
}

func (h *highestToken) note(token string) {
	if token == "" {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = max(h.text, token)
}

// CommitToken returns the token that executors and the directory are to keep, or "" if there is none yet.
func (g *Gateway) CommitToken() string {
	g.commitToken.mu.Lock()
	defer g.commitToken.mu.Unlock()
	return g.commitToken.text
}
