// Runs go-zookeeper's lock for the tests. agent.h describes the protocol.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

func hold(conn *zk.Conn, id, path string, goOn <-chan struct{}) error {
	lock := zk.NewLock(conn, path, zk.WorldACL(zk.PermAll))
	if err := lock.LockWithData([]byte("native")); err != nil {
		return err
	}
	fmt.Println(id, "held")
	<-goOn
	return lock.Unlock()
}

func main() {
	conn, _, err := zk.Connect(os.Args[1:], 2*time.Minute)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	tasks := map[string]chan struct{}{}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(lines.Text())
		id := words[0]
		if len(words) == 1 {
			close(tasks[id])
			continue
		}
		goOn := make(chan struct{})
		tasks[id] = goOn
		go func() {
			if err := hold(conn, id, words[2], goOn); err != nil {
				fmt.Println(id, "error:", err)
			} else {
				fmt.Println(id, "done")
			}
		}()
	}
}
