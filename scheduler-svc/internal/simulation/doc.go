// Package simulation checks the promises P1 to P6 and P8 on seeded histories of faults. It has only tests.
//
// A history runs on one goroutine, under a clock of its own, so its seed replays it exactly. The
// decisions are the product's: packages shard, balance and clocksync for the scheduler, and delivery
// and roster for the gateway. What feeds them is modelled: processes, the bus, Redis and executors.
// The store is either the product's on SQLite, or a faster model that a test holds to it.
package simulation
