// Package gate has a safe lock, a registration and a watch, on zkgate's generated stubs.
package gate

import (
	"log"
	"math/rand"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	pb "zkgate/example/gen/zkgate/v1"
)

// Gateways are the gateways that a program may use. It lasts as long as the program.
type Gateways struct {
	clients    []pb.CoordinationClient
	current    atomic.Int64
	quietUntil atomic.Int64
}

// Connect takes HOST:PORT, or several with commas between them.
func Connect(addresses string) (*Gateways, error) {
	// gRPC's own pause between connection attempts grows to minutes, which would outlast a lease.
	pause := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond}
	g := &Gateways{}
	for _, address := range strings.Split(addresses, ",") {
		conn, err := grpc.NewClient(strings.TrimSpace(address),
			grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: pause, MinConnectTimeout: 5 * time.Second}),
			// Pings find a dead link under a watch.
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}))
		if err != nil {
			return nil, err
		}
		g.clients = append(g.clients, pb.NewCoordinationClient(conn))
	}
	return g, nil
}

// Current is the gateway in use, for calls of your own.
func (g *Gateways) Current() pb.CoordinationClient { return g.clients[g.current.Load()] }

// retry calls attempt on one gateway after another until it returns nil or an error that would
// come again, or stop is closed.
func (g *Gateways) retry(stop <-chan struct{}, attempt func(pb.CoordinationClient) error) error {
	for {
		index := g.current.Load()
		err := attempt(g.clients[index])
		switch status.Code(err) {
		case codes.Unavailable, codes.Aborted, codes.Canceled, codes.Internal, codes.Unknown:
		default:
			return err
		}
		select {
		case <-stop:
			return nil
		case <-time.After(time.Duration(50+rand.Intn(100)) * time.Millisecond):
		}
		g.current.Store((index + 1) % int64(len(g.clients)))
		if now := time.Now().Unix(); now > g.quietUntil.Load() {
			g.quietUntil.Store(now + 10)
			log.Print("zkgate: trying again: ", err)
		}
	}
}
