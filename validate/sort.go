package validate

import "sort"

// sortBy is slices.SortFunc through package sort, which the page's engine holds anyway.
// The generic function would add its whole algorithm again for each element type.
func sortBy[T any](items []T, compare func(a, b T) int) {
	sort.Sort(sorter{
		size: len(items),
		less: func(i, j int) bool { return compare(items[i], items[j]) < 0 },
		swap: func(i, j int) { items[i], items[j] = items[j], items[i] },
	})
}

type sorter struct {
	size int
	less func(i, j int) bool
	swap func(i, j int)
}

func (s sorter) Len() int           { return s.size }
func (s sorter) Less(i, j int) bool { return s.less(i, j) }
func (s sorter) Swap(i, j int)      { s.swap(i, j) }
