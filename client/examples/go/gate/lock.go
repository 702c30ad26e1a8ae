package gate

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "zkgate/example/gen/zkgate/v1"
)

// ErrLockLost means that the lock may be someone else's by now.
var ErrLockLost = errors.New("the lock was lost")

// Lock is a held lock.
type Lock struct {
	FencingToken int64 // Pass it to whatever the lock protects.
	stopBy       atomic.Int64
	ended        atomic.Bool
}

// Held reads the clock, so after a pause it is right before the context has been cancelled.
func (l *Lock) Held() bool { return !l.ended.Load() && int64(now()) < l.stopBy.Load() }

// WithLock waits in line for a leased lock and holds it, across gateways, while work runs. The
// context of work is cancelled when the lock is lost, by this machine's clock if need be.
func WithLock(ctx context.Context, g *Gateways, name string, lease time.Duration, work func(context.Context, *Lock) error) error {
	workCtx, cancel := context.WithCancel(ctx)
	lock, granted := &Lock{}, make(chan struct{})
	var expiry *time.Timer
	var resumeToken []byte

	ended, finish := (&leased[*pb.LockRequest, *pb.LockResponse]{
		lease: lease,
		call: func(ctx context.Context, c pb.CoordinationClient) (stream[*pb.LockRequest, *pb.LockResponse], error) {
			return c.Lock(ctx)
		},
		opening: func(id uint64) *pb.LockRequest {
			acquire := &pb.LockRequest_Acquire{Name: name, Lease: durationpb.New(lease), ResumeToken: resumeToken}
			return &pb.LockRequest{Id: id, Request: &pb.LockRequest_Acquire_{Acquire: acquire}}
		},
		renewal: func(id uint64) *pb.LockRequest { return &pb.LockRequest{Id: id, Request: &pb.LockRequest_Renew_{}} },
		last:    func(id uint64) *pb.LockRequest { return &pb.LockRequest{Id: id, Request: &pb.LockRequest_Release_{}} },
		handle: func(r *pb.LockResponse) bool {
			resumeToken = r.ResumeToken // Empty in LOST: a waiter queues again.
			stopBy := time.Duration(r.RequestId) + r.ValidFor.AsDuration()
			held := r.State == pb.LockState_LOCK_STATE_HELD && !r.Revoked && now() < stopBy
			switch {
			case expiry == nil && held:
				lock.FencingToken = r.FencingToken
				lock.stopBy.Store(int64(stopBy))
				expiry = time.AfterFunc(stopBy-now(), cancel)
				close(granted)
			case expiry == nil:
			case held && lock.Held() && expiry.Stop():
				lock.stopBy.Store(int64(stopBy))
				expiry.Reset(stopBy - now())
			default: // A loss is final.
				lock.stopBy.Store(0)
				cancel()
				return r.State != pb.LockState_LOCK_STATE_LOST
			}
			return true
		},
	}).start(g)
	defer func() {
		lock.ended.Store(true)
		cancel()
		finish()
	}()

	select {
	case <-granted:
	case <-ctx.Done():
		return ctx.Err()
	case err := <-ended:
		if err == nil {
			err = ErrLockLost
		}
		return err
	}
	err := work(workCtx, lock)
	if !lock.Held() {
		return ErrLockLost
	}
	return err
}
