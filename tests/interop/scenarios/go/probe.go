// Probe is the probe that ../languages.h describes. A step returns when its timed part ended.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
	"google.golang.org/protobuf/types/known/durationpb"

	"zkgate/example/gate"
	pb "zkgate/example/gen/zkgate/v1"
)

const lease = 10 * time.Second

type step func() time.Time

type sighting struct {
	members int
	time    time.Time
}

var (
	address, mode, name = os.Args[1], os.Args[2], os.Args[3]
	ctx                 = context.Background()
	sightings           = make(chan sighting, 100)
	acl                 = zk.WorldACL(zk.PermAll)
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func seen(members int) time.Time {
	for {
		if s := <-sightings; s.members == members {
			return s.time
		}
	}
}

func locked(name string, work func()) step {
	gateways := must(gate.Connect(address))
	return func() time.Time {
		check(gate.WithLock(ctx, gateways, name, lease, func(context.Context, *gate.Lock) error {
			work()
			return nil
		}))
		return time.Now()
	}
}

func drop() step {
	defer func() { _ = recover() }()
	locked(name, func() {
		runtime.GC()
		fmt.Println("held")
		_, _ = fmt.Scanln()
		panic("the work has failed")
	})()
	return nil
}

func count() step {
	return locked("counter", func() {
		value := must(strconv.Atoi(string(must(os.ReadFile(name)))))
		time.Sleep(time.Millisecond)
		check(os.WriteFile(name, []byte(strconv.Itoa(value+1)), 0o600))
	})
}

func lock() step { return locked(name, func() {}) }

func stream() step {
	call := must(must(gate.Connect(address)).Current().Lock(ctx))
	acquire := &pb.LockRequest_Acquire{Name: name, Lease: durationpb.New(lease)}
	var id uint64
	ask := func(request *pb.LockRequest, state pb.LockState) {
		id++
		request.Id = id
		check(call.Send(request))
		for must(call.Recv()).State != state {
		}
	}
	return func() time.Time {
		ask(&pb.LockRequest{Request: &pb.LockRequest_Acquire_{Acquire: acquire}}, pb.LockState_LOCK_STATE_HELD)
		ask(&pb.LockRequest{Request: &pb.LockRequest_Release_{}}, pb.LockState_LOCK_STATE_RELEASED)
		return time.Now()
	}
}

func join() step {
	go func() {
		check(gate.Watch(ctx, must(gate.Connect(address)), name, func(view *pb.WatchMembersResponse) {
			sightings <- sighting{len(view.Members), time.Now()}
		}))
	}()
	gateways := must(gate.Connect(address))
	seen(0)
	return func() (end time.Time) {
		member := &pb.Member{Id: "host:80", Address: "host", Port: 80}
		check(gate.WithMember(ctx, gateways, name, member, lease, func(context.Context, func()) { end = seen(1) }))
		seen(0)
		return end
	}
}

func zookeeper() *zk.Conn {
	conn, _, err := zk.Connect([]string{address}, 30*time.Second)
	check(err)
	return conn
}

func nativeLock() step {
	mutex := zk.NewLock(zookeeper(), name, acl)
	return func() time.Time {
		check(mutex.Lock())
		check(mutex.Unlock())
		return time.Now()
	}
}

func nativeJoin() step {
	client, watcher := zookeeper(), zookeeper()
	must(client.Create(name, nil, 0, acl))
	go func() {
		for {
			children, _, changed, err := watcher.ChildrenW(name)
			check(err)
			for _, child := range children {
				_, _, err = watcher.Get(name + "/" + child)
				check(err)
			}
			sightings <- sighting{len(children), time.Now()}
			<-changed
		}
	}()
	seen(0)
	return func() time.Time {
		node := must(client.Create(name+"/member", []byte("host:80"), zk.FlagEphemeral, acl))
		end := seen(1)
		check(client.Delete(node, -1))
		seen(0)
		return end
	}
}

func main() {
	next := map[string]func() step{"drop": drop, "count": count, "lock": lock, "stream": stream,
		"join": join, "native-lock": nativeLock, "native-join": nativeJoin}[mode]()
	for steps := 0; ; {
		if _, err := fmt.Scan(&steps); err != nil {
			return
		}
		var times strings.Builder
		for ; steps > 0; steps-- {
			start := time.Now()
			fmt.Fprint(&times, next().Sub(start).Microseconds(), " ")
		}
		fmt.Println(times.String())
	}
}
