package words

import (
	"cmp"
	"strings"
)

// CompareNames orders names as people do: whatever their case, and pipe-2 before pipe-10.
func CompareNames(a, b string) int {
	const digits = "0123456789"
	x, y := strings.ToLower(a), strings.ToLower(b)
	for x != "" && y != "" {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		if restX == x || restY == y {
			if x[0] != y[0] {
				break
			}
			x, y = x[1:], y[1:]
			continue
		}
		m, n := strings.TrimLeft(strings.TrimSuffix(x, restX), "0"), strings.TrimLeft(strings.TrimSuffix(y, restY), "0")
		if order := cmp.Or(len(m)-len(n), cmp.Compare(m, n)); order != 0 {
			return order
		}
		x, y = restX, restY
	}
	return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
}
