package markdown

// InOneWindow renders an answer that is parsed all at once.
func InOneWindow(d Dialect, text string) []Page {
	p := NewPager(d)
	p.packer.add(p.reader.parse(text)...)
	if len(p.packer.lines) > 0 {
		p.packer.turn()
	}
	return p.packer.pages
}
