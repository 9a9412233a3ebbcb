package app

import "github.com/griddlehq/griddle/internal/store/attach"

func (a *App) wireAttached() {
	a.Attached = attach.NewStore(a.DB, a.Projects)
	a.Tables = append(a.Tables, a.Attached)
	a.Erasers = append(a.Erasers, a.Attached.EraseProject)
}
