package rpc

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// Pipe is a listener with no port, for services that share a process.
type Pipe struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

// NewPipe returns an open pipe. Calls wait until something accepts from it.
func NewPipe() *Pipe {
	return &Pipe{conns: make(chan net.Conn), closed: make(chan struct{})}
}

// Client returns a client for whatever serves the pipe.
func (p *Pipe) Client(secret string) *Client {
	return NewClient([]string{"http://in-process"}, secret, &http.Transport{DialContext: p.Dial, MaxIdleConnsPerHost: 64})
}

// Dial returns a connection to whatever serves the pipe, and ignores the address.
func (p *Pipe) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case p.conns <- far:
		return near, nil
	case <-p.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Accept implements net.Listener.
func (p *Pipe) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// Close implements net.Listener.
func (p *Pipe) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

// Addr implements net.Listener.
func (*Pipe) Addr() net.Addr { return &net.UnixAddr{Net: "pipe", Name: "in-process"} }
