package gate

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "zkgate/example/gen/zkgate/v1"
)

var start = time.Now()

// now is a monotonic clock. A request's id is its send time by it, so a response dates itself.
func now() time.Duration { return time.Since(start) }

type response interface {
	GetRequestId() uint64
	GetLease() *durationpb.Duration
	GetDraining() bool
}

type stream[Q, R any] interface {
	Send(Q) error
	Recv() (R, error)
	grpc.ClientStream
}

// leased is what locks and members share: a stream that is renewed, and opened again when it fails.
type leased[Q any, R response] struct {
	lease                  time.Duration
	call                   func(context.Context, pb.CoordinationClient) (stream[Q, R], error)
	opening, renewal, last func(id uint64) Q
	updates                chan func(id uint64) Q
	handle                 func(R) (goOn bool)
}

// start runs until handle says no more, the gateway refuses (the error comes on ended), or finish
// is called, which sends `last` and waits for the answer.
func (l *leased[Q, R]) start(g *Gateways) (ended <-chan error, finish func()) {
	stop, result := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(result)
		result <- g.retry(stop, func(client pb.CoordinationClient) error { return l.attempt(client, stop) })
	}()
	return result, func() {
		close(stop)
		<-result
	}
}

func (l *leased[Q, R]) attempt(client pb.CoordinationClient, stop <-chan struct{}) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	connecting := time.AfterFunc(l.lease/4, cancel)
	s, err := l.call(ctx, client)
	connecting.Stop()
	if err != nil {
		return err
	}
	responses, broken := make(chan R), make(chan error, 1)
	go receive(ctx, s, responses, broken)

	var sent, answered uint64
	tick := time.NewTicker(l.lease / 4)
	defer tick.Stop()
	send := func(request func(uint64) Q) {
		if sent++; sent < uint64(now()) {
			sent = uint64(now())
		}
		_ = s.Send(request(sent)) // Recv reports a failure.
		tick.Reset(l.lease / 4)
	}
	for send(l.opening); ; {
		select {
		case r := <-responses:
			if !l.handle(r) {
				return nil
			}
			if r.GetDraining() {
				return errors.New("the gateway is stopping")
			}
			answered = r.GetRequestId()
			if granted := r.GetLease().AsDuration(); granted > 0 && granted < l.lease {
				l.lease = granted
				send(l.renewal)
			}
		case err := <-broken:
			return err
		case <-tick.C:
			if answered < sent {
				return errors.New("the gateway does not answer")
			}
			send(l.renewal)
		case update := <-l.updates:
			send(update)
		case <-stop:
			send(l.last)
			_ = s.CloseSend()
			for {
				select {
				case <-responses:
				case <-broken:
					return nil
				case <-tick.C:
					return nil // The lease runs out.
				}
			}
		}
	}
}

func receive[Q, R any](ctx context.Context, s stream[Q, R], responses chan<- R, broken chan<- error) {
	for {
		r, err := s.Recv()
		if err != nil {
			broken <- err
			return
		}
		select {
		case responses <- r:
		case <-ctx.Done():
		}
	}
}
