// Package conformance holds both executor libraries to docs/reference/protocol.md. It plays the
// gateway, a frame at a time, to a subject: a small program built on one library.
//
//	go test ./e2e/conformance -run 'TestConformance/java/a_cancel'
//
// A subject takes -listen with an address, and prints "listening on <address>". Each
// connection to it is one executor, so that one JVM serves many cases at once. Both ways
// go lines in the form of a URL's query. The suite's first has the settings:
//
//	name, key, gateways, instance, region (a label), concurrency, queue, drainMillis,
//	ca, cert, certKey (PEM files), jobs (how many to declare), jobText, updateJobs
//
// The executor offers "idle", which succeeds at once, and "steered", which obeys the
// later lines that have its execution's "id". Their "do" is one of:
//
//	succeed, fail, failForGood, crash   end so, with "text" repeated "times" as the error
//	log, write, trickle                 give the text to the logger, or to the output, whole or bytewise
//	progress                            tell "done" and "total"
//	checkpoint                          save the text
//	stop                                shut the executor down, as SIGTERM does them all
//
// A handler that is told to stop fails, unless it has the parameter "stubborn". The subject's
// lines have an "event": started (with all that the handler is told), saved, stopped (with
// its "cause"), and ended (with the executor's "error", if any).
package conformance
