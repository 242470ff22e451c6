package xxl

import (
	"net/url"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/message"
)

// readRegistration returns the peer that a request with a good token describes.
func (s *server) readRegistration(r *request) (peer, *url.URL, error) {
	body, err := readBody(r.Body, maxRegistration)
	if err != nil {
		return peer{}, nil, err
	}
	var address *url.URL
	r.executor, address, err = decodeRegistration(body)
	if err != nil {
		return peer{}, nil, err
	}
	if address != nil {
		r.instance = address.Host + address.Path
	}
	if err := s.Gateway.Authorize(r.Context(), r.token, r.executor); err != nil {
		return peer{}, nil, err
	}
	if address == nil {
		return peer{}, nil, fault.New(fault.Invalid, "xxl-address-malformed",
			"its address must be an http or https URL with no user, query or fragment")
	}
	return peer{
		client: s.client, url: address.String(), executor: r.executor, token: r.token,
		isGo: r.fromGo(), usesAppName: r.Header.Get(appNameHeader) != "",
	}, address, nil
}

func (s *server) register(r *request) error {
	peer, address, err := s.readRegistration(r)
	if err != nil {
		return err
	}
	key := instanceKey{r.executor, r.instance}
	// A failure of DNS must not end a session. Each call checks the address that it dials.
	if known := s.find(key); known != nil && known.peer == peer && known.renew() {
		return nil
	}
	if err := checkHost(r.Context(), address.Hostname(), s.Networks); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.instances[key]
	if old != nil && old.peer == peer && old.renew() {
		return nil
	}
	// The scheduler asks the new session about the attempts that the old one tracked.
	i := newInstance(s, key, peer)
	i.session, err = s.Gateway.Open(r.Context(), app.Registration{Key: r.token, Executor: r.executor, Instance: message.Instance{
		ID: key.id, Process: key.id, Native: true, XXL: true,
		Handlers: []string{message.AnyHandler}, Labels: map[string]string{"protocol": "xxl-job"},
	}}, i)
	close(i.opened)
	if err != nil {
		i.Close(err)
		return err
	}
	if !s.spawn(i.supervise) {
		i.session.Close(false)
		return errStopping
	}
	s.instances[key] = i
	if old != nil {
		old.Close(errReplaced)
	}
	s.fetchPendingLogs(i)
	return nil
}

// unregister takes the instance out of routing. Results may follow, so it stays listed while it has work.
func (s *server) unregister(r *request) error {
	if _, _, err := s.readRegistration(r); err != nil {
		return err
	}
	if i := s.find(instanceKey{r.executor, r.instance}); i != nil {
		i.drain()
	}
	return nil
}

func (s *server) find(key instanceKey) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.instances[key]
}

func (s *server) removeInstance(i *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.instances[i.key] == i {
		delete(s.instances, i.key)
	}
}
