// Watcher prints a service's members as they change.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"zkgate/example/gate"
	pb "zkgate/example/gen/zkgate/v1"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: watcher GATEWAYS SERVICE")
	}
	gateways, err := gate.Connect(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(gate.Watch(context.Background(), gateways, os.Args[2], func(view *pb.WatchMembersResponse) {
		line := "members:"
		if view.Stale {
			line = "stale:"
		}
		for _, m := range view.Members {
			line += fmt.Sprintf(" %s:%d=%s", m.Address, m.Port, m.Status)
		}
		fmt.Println(line)
	}))
}
