package main

import "fmt"

const memoryTarget = 64 // MiB

func printCost(name string, c cost) {
	fmt.Printf("  %-34s %6.3f s (%.3f to %.3f), %6.3f s of CPU, %4.0f MiB\n",
		name, c.wall.Seconds(), c.fastest.Seconds(), c.slowest.Seconds(), c.cpu.Seconds(), mebibytes(c.memory))
}

func printUsage(name string, c cost) {
	fmt.Printf("  %-34s %6.3f s of CPU, %4.0f MiB\n", name, c.cpu.Seconds(), mebibytes(c.memory))
}

func mebibytes(n int64) float64 { return float64(n) / (1 << 20) }

func ratio(a, b cost) float64 { return a.wall.Seconds() / b.wall.Seconds() }

func atLeast(what string, got, target float64) { verdict(got >= target, what, got, "at least", target) }

func atMost(what string, got, target float64) { verdict(got <= target, what, got, "at most", target) }

func verdict(met bool, what string, got float64, bound string, target float64) {
	word := "MISSED"
	if met {
		word = "met"
	}
	fmt.Printf("  %-6s %s: %.2f, target %s %g\n", word, what, got, bound, target)
}
