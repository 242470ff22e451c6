// Package recordpb is the code that is generated from record.proto, the schema of Kafka's records.
package recordpb

//go:generate go run -tags generate ./gen record.proto
