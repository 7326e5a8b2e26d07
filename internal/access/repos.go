package access

import (
	"maps"
	"slices"

	"chatbot/internal/ids"
)

// ReposIn lists the repositories that can be used in a channel or a DM, those
// tied to it first. The default is empty if people have to choose.
func (p *Policy) ReposIn(channel ids.Channel) (usable []string, byDefault string) {
	var tied, free []string
	for _, name := range slices.Sorted(maps.Keys(p.Repos)) {
		if channels := p.Repos[name]; len(channels) == 0 {
			free = append(free, name)
		} else if slices.Contains(channels, channel) {
			tied = append(tied, name)
		}
	}
	usable = slices.Concat(tied, free)
	if len(tied) == 1 || len(usable) == 1 {
		byDefault = usable[0]
	}
	return usable, byDefault
}

// Usable reports whether [Policy.ReposIn] lists a repository.
func (p *Policy) Usable(repo string, channel ids.Channel) bool {
	channels, known := p.Repos[repo]
	return known && (len(channels) == 0 || slices.Contains(channels, channel))
}
