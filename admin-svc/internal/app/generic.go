package app

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// views never returns nil.
func views[T, View any](items []T, view func(T) View) []View {
	all := make([]View, len(items))
	for i, item := range items {
		all[i] = view(item)
	}
	return all
}
