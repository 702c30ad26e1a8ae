// Worker works under a lock until it is stopped or the lock is lost.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"zkgate/example/gate"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: worker GATEWAYS LOCK")
	}
	gateways, err := gate.Connect(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	err = gate.WithLock(ctx, gateways, os.Args[2], 10*time.Second, func(ctx context.Context, lock *gate.Lock) error {
		for ctx.Err() == nil && lock.Held() {
			fmt.Println("working with token", lock.FencingToken)
			time.Sleep(100 * time.Millisecond)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}
