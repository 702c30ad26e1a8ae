package gate

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "zkgate/example/gen/zkgate/v1"
)

// ErrReplaced means that a newer member has joined with the same id.
var ErrReplaced = errors.New("a newer member has replaced this one")

// WithMember keeps the member in the service while serve runs. Calling drain tells watchers to send
// it no new work. The context of serve is cancelled if the member cannot be kept.
func WithMember(ctx context.Context, g *Gateways, service string, member *pb.Member, lease time.Duration, serve func(ctx context.Context, drain func())) error {
	type request = pb.RegisterRequest
	var current atomic.Pointer[pb.Member]
	current.Store(member)
	var instance uint32
	if err := binary.Read(rand.Reader, binary.LittleEndian, &instance); err != nil {
		return err
	}
	var resumeToken []byte
	joined, updates := make(chan struct{}), make(chan func(uint64) *request, 1)

	ended, finish := (&leased[*request, *pb.RegisterResponse]{
		lease: lease,
		call: func(ctx context.Context, c pb.CoordinationClient) (stream[*request, *pb.RegisterResponse], error) {
			return c.Register(ctx)
		},
		opening: func(id uint64) *request {
			join := &pb.RegisterRequest_Join{Service: service, Member: current.Load(), Lease: durationpb.New(lease), ResumeToken: resumeToken, Instance: instance | 1}
			return &request{Id: id, Request: &pb.RegisterRequest_Join_{Join: join}}
		},
		renewal: func(id uint64) *request { return &request{Id: id, Request: &pb.RegisterRequest_Renew_{}} },
		last:    func(id uint64) *request { return &request{Id: id, Request: &pb.RegisterRequest_Leave_{}} },
		updates: updates,
		handle: func(r *pb.RegisterResponse) bool {
			if len(r.ResumeToken) > 0 {
				if resumeToken == nil {
					close(joined)
				}
				resumeToken = r.ResumeToken
			}
			return r.State != pb.RegistrationState_REGISTRATION_STATE_REPLACED
		},
	}).start(g)
	defer finish()

	serveCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	failure := make(chan error, 1)
	go func() {
		err := <-ended
		if err == nil {
			err = ErrReplaced
		}
		failure <- err
		cancel()
	}()
	var once sync.Once
	drain := func() {
		draining := proto.Clone(member).(*pb.Member)
		draining.Status = pb.MemberStatus_MEMBER_STATUS_DRAINING
		current.Store(draining)
		updates <- func(id uint64) *request {
			return &request{Id: id, Request: &pb.RegisterRequest_Update_{Update: &pb.RegisterRequest_Update{Member: draining}}}
		}
	}
	var err error
	select {
	case <-joined:
		serve(serveCtx, func() { once.Do(drain) })
	case <-serveCtx.Done():
		err = ctx.Err()
	}
	select {
	case err = <-failure:
	default:
	}
	return err
}

// Watch calls onChange with the whole list on each change and heartbeat, marked stale when it may
// be behind, until ctx is done.
func Watch(ctx context.Context, g *Gateways, service string, onChange func(*pb.WatchMembersResponse)) error {
	var last *pb.WatchMembersResponse
	return g.retry(ctx.Done(), func(client pb.CoordinationClient) error {
		s, err := client.WatchMembers(ctx, &pb.WatchMembersRequest{Service: service, MinRevision: last.GetRevision()})
		for err == nil {
			var view *pb.WatchMembersResponse
			if view, err = s.Recv(); err == nil {
				last = view
				onChange(last)
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		if last != nil && !last.Stale {
			last = &pb.WatchMembersResponse{Members: last.Members, Revision: last.Revision, Stale: true}
			onChange(last)
		}
		return err
	})
}
