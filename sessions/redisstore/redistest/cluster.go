package redistest

import (
	"strconv"
	"strings"
	"testing"
)

// Cluster has three nodes. Its URL names one that has none of a gateway's keys.
type Cluster struct {
	// Master has the keys, and Endpoint is the one in the URL.
	Master, Endpoint *Server
	replica          *Server
}

// NewCluster starts the nodes, and takes a few seconds.
func NewCluster(t testing.TB, o Options) *Cluster {
	t.Helper()
	node := func() *Server {
		return newDataServer(t, o, nil, "cluster-enabled yes", "cluster-require-full-coverage no")
	}
	c := &Cluster{Master: node(), replica: node(), Endpoint: node()}
	slot, err := strconv.Atoi(c.Master.Do("CLUSTER", "KEYSLOT", "chatbot"))
	c.Master.must(err)
	c.Master.Do("CLUSTER", "ADDSLOTS", slot)
	c.Endpoint.Do("CLUSTER", "ADDSLOTS", slot+1)
	nodes := []*Server{c.Master, c.replica, c.Endpoint}
	for i, n := range nodes {
		n.Do("CLUSTER", "SET-CONFIG-EPOCH", i+1)
	}
	for i, n := range nodes {
		n.Do("CLUSTER", "MEET", "127.0.0.1", nodes[(i+1)%len(nodes)].port)
	}
	await(t, "the replica to know its master", func() bool {
		_, err := c.replica.try("CLUSTER", "REPLICATE", c.Master.Do("CLUSTER", "MYID"))
		return err == nil
	})
	for _, n := range nodes {
		await(t, "the cluster to form", func() bool {
			info := n.Do("CLUSTER", "INFO")
			return strings.Contains(info, "cluster_state:ok") && strings.Contains(info, "cluster_slots_ok:2")
		})
	}
	return c
}

// URL is what REDIS_URL is set to.
func (c *Cluster) URL() string { return c.Endpoint.URL() }

// Failover kills the master once its replica has every write, and has that take
// over. It works once.
func (c *Cluster) Failover() {
	c.Master.t.Helper()
	c.Master.retire(c.replica)
	c.replica.Do("CLUSTER", "FAILOVER", "TAKEOVER")
	c.Master = c.replica
}
