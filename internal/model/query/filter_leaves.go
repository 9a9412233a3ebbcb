package query

// ReplaceLeaves gives the filter with each test of a single field put through replace.
func ReplaceLeaves(filter Filter, replace func(Filter) Filter) Filter {
	each := func(filters []Filter) []Filter {
		replaced := make([]Filter, len(filters))
		for i, part := range filters {
			replaced[i] = ReplaceLeaves(part, replace)
		}
		return replaced
	}
	switch filter := filter.(type) {
	case All:
		return All(each(filter))
	case Any:
		return Any(each(filter))
	case Not:
		return Not{ReplaceLeaves(filter.Filter, replace)}
	default:
		return replace(filter)
	}
}

// CountLeaves is how many tests of a single field the filter has.
func CountLeaves(filter Filter) (leaves int) {
	ReplaceLeaves(filter, func(leaf Filter) Filter {
		leaves++
		return leaf
	})
	return leaves
}
