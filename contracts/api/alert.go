package api

import "time"

// ChannelType is the format that a channel speaks.
type ChannelType string

// The types of channel.
const (
	ChannelWebhook  ChannelType = "webhook"
	ChannelEmail    ChannelType = "email"
	ChannelSlack    ChannelType = "slack"
	ChannelDingTalk ChannelType = "dingtalk"
	ChannelWeCom    ChannelType = "wecom"
	ChannelFeishu   ChannelType = "feishu"
)

// Channel is somewhere that alerts go. A reply masks its secrets, and can be sent back as it is.
type Channel struct {
	Name      string        `json:"name,omitempty" doc:"1 to 64 letters, digits, dots, dashes or underscores."`
	Type      ChannelType   `json:"type" required:"true" enum:"webhook,email,slack,dingtalk,wecom,feishu"`
	URL       string        `json:"url" required:"true" doc:"http or https; for email, smtp (STARTTLS), smtps (TLS) or smtp+plain. A reply masks all but the scheme and host."`
	Secret    string        `json:"secret,omitempty" doc:"The signing secret, or the SMTP password. A webhook needs one. A reply masks it."`
	Username  string        `json:"username,omitempty" doc:"For email."`
	From      string        `json:"from,omitempty" doc:"For email."`
	To        []string      `json:"to,omitempty" maxItems:"50" doc:"For email."`
	EHLO      string        `json:"ehlo,omitempty" doc:"For email: the name that Hotaru greets the server with. Default: its host's name."`
	Groups    []string      `json:"groups,omitempty" maxItems:"1000" doc:"Whose troubles it takes, besides those of jobs that name it. * or none is all."`
	Kinds     []TroubleKind `json:"kinds,omitempty" maxItems:"16" enum:"failed,missed,deadline,offline,unstopped,silent" doc:"Default: all. failed brings unstopped and silent with it."`
	CreatedAt time.Time     `json:"createdAt,omitzero" required:"false" readOnly:"true"`

	Version         int64 `json:"version,omitempty" readOnly:"true" doc:"Rises with each edit. It is ignored in a request."`
	ExpectedVersion int64 `json:"expectedVersion,omitempty" writeOnly:"true" doc:"If it is given and the channel is at another version, the answer is 409. -1 expects no channel."`
}

// AllowedHost is a host that channels may call.
type AllowedHost struct {
	Host string `json:"host" doc:"A name or an IP address. Without a port, it stands for every port."`
}

// NoticeType says why a notice is sent.
type NoticeType string

// The types of notice.
const (
	NoticeAlert    NoticeType = "alert"
	NoticeRecovery NoticeType = "recovery"
	NoticeTest     NoticeType = "test"
)

// Notice is one message to one channel, and the body that a webhook receives.
type Notice struct {
	// ID is that of its Delivery, and the same on every try.
	ID      string     `json:"id"`
	Type    NoticeType `json:"type"`
	Channel string     `json:"channel"`
	At      time.Time  `json:"at"`
	Summary string     `json:"summary"`
	// Total counts the troubles, of which Troubles has at most 50.
	Total    int       `json:"total"`
	Troubles []Trouble `json:"troubles"`
}

// DeliveryState says how far a notice has got.
type DeliveryState string

// The states of a delivery.
const (
	DeliveryPending DeliveryState = "pending"
	DeliverySent    DeliveryState = "sent"
	// DeliveryFailed is final: there is no further try.
	DeliveryFailed DeliveryState = "failed"
	// DeliveryMerged: it had waited in a backlog, and an earlier delivery has taken over its troubles.
	DeliveryMerged DeliveryState = "merged"
)

// Delivery is what became of a notice.
type Delivery struct {
	ID        string        `json:"id"`
	Type      NoticeType    `json:"type" enum:"alert,recovery,test"`
	Channel   string        `json:"channel"`
	Summary   string        `json:"summary"`
	State     DeliveryState `json:"state" enum:"pending,sent,failed,merged"`
	Tries     int           `json:"tries"`
	LastError string        `json:"lastError,omitempty" doc:"Why the last try failed, why there is no further one, or which recipients of a sent mail were refused."`
	// Coded is for LastError.
	Coded
	CreatedAt time.Time `json:"createdAt"`
	NextTryAt time.Time `json:"nextTryAt,omitzero" required:"false" doc:"While it is pending. It also waits for the channel's earlier deliveries."`
	EndedAt   time.Time `json:"endedAt,omitzero" required:"false"`
}
