package job

import "github.com/hotaru/hotaru/shared/message"

// MaxHandlers is how many handlers one instance may offer.
const MaxHandlers = 1000

// CheckInstance returns a fault if a process registers with names that no job could use.
func CheckInstance(executor string, instance message.Instance) error {
	var c checker
	c.name("executorName", executor)
	c.name("instanceId", instance.ID)
	if instance.Native {
		c.name("processId", instance.Process)
	}
	c.labels("label", instance.Labels)
	c.names("handlerNames", instance.Handlers, MaxHandlers)
	return c.Err()
}
