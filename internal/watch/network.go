package watch

type network struct{ off bool }

func (n *network) add(*Sight)   {}
func (n *network) close() error { return nil }
