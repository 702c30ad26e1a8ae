// Package example holds the recipe for the stubs: run `go generate`.
package example

//go:generate go build -o gen/bin/ google.golang.org/protobuf/cmd/protoc-gen-go google.golang.org/grpc/cmd/protoc-gen-go-grpc
//go:generate protoc -I ../../../proto --plugin=gen/bin/protoc-gen-go --plugin=gen/bin/protoc-gen-go-grpc --go_out=gen --go-grpc_out=gen zkgate/v1/coordination.proto
