// Service is a member of a service until it is stopped, and drains before it leaves.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"zkgate/example/gate"
	pb "zkgate/example/gen/zkgate/v1"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: service GATEWAYS SERVICE HOST PORT")
	}
	port, err := strconv.ParseUint(os.Args[4], 10, 16)
	if err != nil {
		log.Fatal(err)
	}
	gateways, err := gate.Connect(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	member := &pb.Member{Id: os.Args[3] + ":" + os.Args[4], Address: os.Args[3], Port: uint32(port)}
	err = gate.WithMember(ctx, gateways, os.Args[2], member, 10*time.Second, func(ctx context.Context, drain func()) {
		fmt.Println("registered")
		<-ctx.Done() // Serve here.
		drain()
		time.Sleep(2 * time.Second) // Finish the requests that were on their way.
	})
	if err != nil {
		log.Fatal(err)
	}
}
