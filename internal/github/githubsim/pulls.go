package githubsim

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

func (x *exchange) pullJSON(item *Item) object {
	pull := x.issueJSON(item)
	delete(pull, "pull_request")
	pull["draft"], pull["changed_files"] = item.Draft, len(x.files(item))
	pull["base"] = object{"ref": item.Base, "sha": x.repo.tip(item.Base)}
	pull["head"] = object{"ref": item.Head, "sha": x.repo.tip(item.Head)}
	return pull
}

func (x *exchange) diff(item *Item) string {
	diff, _ := git(x.repo.Dir, "diff", "--no-renames", item.Base+"..."+item.Head, "--") // a deleted branch has none
	return diff
}

// files leaves out the patches of large and binary files.
func (x *exchange) files(item *Item) (files []object) {
	for _, part := range strings.Split("\n"+x.diff(item), "\ndiff --git a/")[1:] {
		name, _, _ := strings.Cut(part, " b/")
		file := object{"filename": name, "status": "modified", "changes": 1}
		if _, hunks, ok := strings.Cut(part, "\n@@"); ok && len(hunks) <= x.repo.MaxPatch {
			file["patch"] = "@@" + strings.TrimSuffix(hunks, "\n")
		}
		files = append(files, file)
	}
	return files
}

func (x *exchange) getPull() {
	switch limit := x.repo.MaxDiffFiles; {
	case !strings.HasSuffix(x.r.Header.Get("Accept"), ".diff"):
		send(x.w, http.StatusOK, x.pullJSON(x.item))
	case len(x.files(x.item)) > limit:
		send(x.w, http.StatusNotAcceptable, object{
			"message": fmt.Sprintf("Sorry, the diff exceeded the maximum number of files (%d).", limit),
			"errors":  []object{{"resource": "PullRequest", "field": "diff", "code": "too_large"}},
		})
	default:
		_, _ = io.WriteString(x.w, x.diff(x.item))
	}
}

func (x *exchange) listCommits() {
	const mostListed = 250
	var all []object
	for _, commit := range x.repo.commits(x.item) {
		all = append(all, object{"sha": commit})
	}
	x.page(all[:min(len(all), mostListed)])
}

func (x *exchange) listPulls() {
	// GitHub ignores a head that lacks its owner.
	_, head, filtered := strings.Cut(x.r.FormValue("head"), x.r.PathValue("owner")+":")
	var all []object
	for _, item := range slices.Backward(x.repo.items) {
		if item.Head != "" && (!filtered || item.Head == head) && x.selects(item.created, item.Closed) {
			all = append(all, x.pullJSON(item))
		}
	}
	x.page(all)
}

func (x *exchange) createPull() {
	sent := x.sent
	ahead, err := git(x.repo.Dir, "rev-list", "refs/heads/"+sent.Base+"..refs/heads/"+sent.Head, "--")
	switch {
	case err != nil:
		x.invalid("The head or the base is not a branch")
	case ahead == "":
		x.invalid(fmt.Sprintf("No commits between %s and %s", sent.Base, sent.Head))
	case sent.Draft && x.repo.NoDrafts:
		x.invalid("Draft pull requests are not supported in this repository.")
	case slices.ContainsFunc(x.repo.items, func(i *Item) bool { return !i.Closed && i.Head == sent.Head && i.Base == sent.Base }):
		x.invalid("A pull request already exists for " + sent.Head + ".")
	default:
		send(x.w, http.StatusCreated, x.pullJSON(x.add()))
	}
}
