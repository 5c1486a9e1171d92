package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
)

// The map stays within a screen, however large the cluster.
const (
	maxMapPools   = 10
	maxPoolRows   = 6
	maxNodeRanges = 2
	maxRowZones   = 4
	maxLoadWidth  = 72
	maxLoadLines  = 4
)

// placement draws where pods landed. Nodes of a pool that hold the same share a row.
func (p *printer) placement(indent int, nodes []result.Node, pods []result.Pod) {
	if len(pods) == 0 {
		return
	}
	pools, pending := layOut(nodes, pods)
	if len(pools) > maxMapPools {
		slices.SortStableFunc(pools, func(a, b group[host]) int {
			return cmp.Compare(len(podsOn(b.Members)), len(podsOn(a.Members)))
		})
	}
	rows := [][]span{{{dim, "pool"}, {dim, "nodes"}, {dim, "zones"}, {dim, "pods on each"}}}
	for _, pool := range pools[:min(len(pools), maxMapPools)] {
		rows = append(rows, poolRows(pool)...)
	}
	if len(pools) > maxMapPools {
		var rest []host
		for _, pool := range pools[maxMapPools:] {
			rest = append(rest, pool.Members...)
		}
		rows = append(rows, restRow(count(len(pools)-maxMapPools, "other pool"), rest))
	}
	if len(pending) > 0 {
		rows = append(rows, loadRows([]span{{red, "Pending"}, {}, {}}, load(pending))...)
	}
	p.table(indent, rows)
}

func poolRows(pool group[host]) [][]span {
	alike := groupBy(pool.Members, func(h host) string { return strings.Join(load(h.Pods), "\x00") })
	if len(alike) > maxPoolRows {
		slices.SortStableFunc(alike, func(a, b group[host]) int {
			return cmp.Compare(len(b.Members[0].Pods), len(a.Members[0].Pods))
		})
	}
	var rows [][]span
	var rest []host
	name := pool.Key
	for i, like := range alike {
		if i >= maxPoolRows {
			rest = append(rest, like.Members...)
			continue
		}
		lead := []span{{bold, name}, {normal, nodeNames(like.Members)}, {normal, zoneNames(like.Members)}}
		rows = append(rows, loadRows(lead, load(like.Members[0].Pods))...)
		name = ""
	}
	if len(rest) > 0 {
		rows = append(rows, restRow("", rest))
	}
	return rows
}

func restRow(pool string, hosts []host) []span {
	return []span{
		{dim, pool}, {dim, count(len(hosts), "other node")}, {}, {dim, count(len(podsOn(hosts)), "pod") + " in all"},
	}
}

// loadRows wraps a list of workloads into the last column.
func loadRows(lead []span, workloads []string) [][]span {
	var rows [][]span
	for _, line := range wrap(workloads) {
		rows = append(rows, slices.Concat(lead, []span{{normal, cmp.Or(line, "-")}}))
		lead = make([]span, len(lead))
	}
	return rows
}

func wrap(workloads []string) []string {
	lines := []string{""}
	for i, workload := range workloads {
		last := &lines[len(lines)-1]
		switch {
		case *last == "" || len(*last)+len(workload) < maxLoadWidth:
			*last = join(", ", *last, workload)
		case len(lines) < maxLoadLines:
			*last += ","
			lines = append(lines, workload)
		default:
			*last += fmt.Sprintf(" and %d more", len(workloads)-i)
			return lines
		}
	}
	return lines
}

// load names the workloads of the pods in order, with a count where one has several.
func load(pods []result.Pod) []string {
	var names []string
	for _, workload := range groupBy(pods, workloadOf) {
		name := workload.Key
		if n := len(workload.Members); n > 1 {
			name += fmt.Sprintf(" ×%d", n)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func podsOn(hosts []host) []result.Pod {
	var pods []result.Pod
	for _, h := range hosts {
		pods = append(pods, h.Pods...)
	}
	return pods
}

// nodeNames is "db-1..3, db-7", or a count where that would be long.
func nodeNames(hosts []host) string {
	var ranges []string
	for i := 0; i < len(hosts); {
		first := hosts[i].Name
		stem := strings.TrimRight(first, "0123456789")
		number, err := strconv.Atoi(first[len(stem):])
		last := number
		for i++; err == nil && i < len(hosts) && hosts[i].Name == stem+strconv.Itoa(last+1); i++ {
			last++
		}
		if last > number {
			first += ".." + strconv.Itoa(last)
		}
		ranges = append(ranges, first)
	}
	if len(ranges) > maxNodeRanges {
		return fmt.Sprintf("%s and %d more", hosts[0].Name, len(hosts)-1)
	}
	return strings.Join(ranges, ", ")
}

func zoneNames(hosts []host) string {
	var zones []string
	for _, zone := range groupBy(hosts, zoneOf) {
		zones = append(zones, zone.Key)
	}
	if len(zones) > maxRowZones {
		return count(len(zones), "zone")
	}
	slices.Sort(zones)
	return join(", ", zones...)
}
