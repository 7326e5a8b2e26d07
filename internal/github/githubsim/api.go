package githubsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// login is whose the token is.
const login = "gateway"

type object = map[string]any

// exchange is one call that has been admitted.
type exchange struct {
	w    http.ResponseWriter
	r    *http.Request
	repo *Repo
	// item is the one that the path names, and sent is the request's body.
	item *Item
	sent struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
}

func (s *Sim) api() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.violate("%s %s is not a call that the gateway should make", r.Method, r.URL)
		refuse(w, http.StatusNotFound, "Not Found")
	})
	route := func(method, path, permission, parameters string, handle func(*exchange)) {
		mux.HandleFunc(method+" /repos/{owner}/{name}"+path, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			s.inspect(r, strings.Fields(parameters))
			s.spoil(w, r, func(w http.ResponseWriter) {
				if x := (&exchange{w: w, r: r}); !s.limited(w, r) && s.open(x, permission, body) {
					handle(x)
				}
			})
		})
	}
	const paging = "page per_page "
	route("GET", "/issues", "issues=read", paging+"state sort direction since", (*exchange).listIssues)
	route("POST", "/issues", "issues=write", "", (*exchange).create)
	route("GET", "/issues/{number}", "issues=read", "", func(x *exchange) { send(x.w, http.StatusOK, x.issueJSON(x.item)) })
	route("GET", "/issues/{number}/comments", "issues=read", paging+"since", (*exchange).listComments)
	route("POST", "/issues/{number}/comments", "issues=write", "", (*exchange).comment)
	route("GET", "/pulls", "pull_requests=read", paging+"state head", (*exchange).listPulls)
	route("POST", "/pulls", "pull_requests=write", "", (*exchange).createPull)
	route("GET", "/pulls/{number}", "pull_requests=read", "", (*exchange).getPull)
	route("GET", "/pulls/{number}/files", "pull_requests=read", paging, func(x *exchange) { x.page(x.files(x.item)) })
	route("GET", "/pulls/{number}/commits", "pull_requests=read", paging, (*exchange).listCommits)
	return mux
}

func (s *Sim) inspect(r *http.Request, parameters []string) {
	if r.UserAgent() == "" || r.Header.Get("X-GitHub-Api-Version") == "" || !strings.HasPrefix(r.Header.Get("Accept"), "application/vnd.github") {
		s.violate("%s lacks a User-Agent, an API version or GitHub's media type", r.URL)
	}
	for name := range r.URL.Query() {
		if !slices.Contains(parameters, name) {
			s.violate("%s takes no parameter %s", r.URL.Path, name)
		}
	}
}

// open fills in an exchange, or answers it and reports false.
func (s *Sim) open(x *exchange, permission string, body []byte) bool {
	if x.repo = s.admit(x.w, x.r, permission); x.repo == nil {
		return false
	}
	if text := x.r.PathValue("number"); text != "" {
		n, _ := strconv.Atoi(text)
		if n < 1 || n > len(x.repo.items) || x.repo.items[n-1].Head == "" && strings.Contains(x.r.Pattern, "/pulls/") {
			refuse(x.w, http.StatusNotFound, "Not Found")
			return false
		}
		if x.item = x.repo.items[n-1]; x.item.MovedTo != "" {
			x.w.Header().Set("Location", x.address(strings.Replace(x.r.RequestURI, x.repo.name, x.item.MovedTo, 1)))
			refuse(x.w, http.StatusMovedPermanently, "Moved Permanently")
			return false
		}
	}
	if x.r.Method == http.MethodGet {
		return true
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&x.sent)
	titled := x.item != nil || strings.TrimSpace(x.sent.Title) != ""
	if err != nil || !titled || utf8.RuneCountInString(x.sent.Title) > 256 || utf8.RuneCountInString(x.sent.Body) > 65536 {
		s.violate("%s has a malformed or oversized body: %v", x.r.URL, err)
		x.invalid("The body is invalid")
		return false
	}
	return true
}

func (x *exchange) address(uri string) string { return "https://" + x.r.Host + uri }

func send[T object | []object](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	send(w, status, object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": fmt.Sprint(status)})
}

func (x *exchange) invalid(message string) {
	send(x.w, http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{{"code": "custom", "message": message}}})
}

// page sends one page of a list, with a link to the next.
func (x *exchange) page(all []object) {
	query := x.r.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	page, _ := strconv.Atoi(query.Get("page"))
	size, page = min(cmp.Or(size, 30), 100), max(page, 1)
	if page*size < len(all) {
		path, _, _ := strings.Cut(x.r.RequestURI, "?")
		query.Set("page", fmt.Sprint(page+1))
		x.w.Header().Set("Link", fmt.Sprintf(`<%s?%s>; rel="next"`, x.address(path), query.Encode()))
	}
	send(x.w, http.StatusOK, append([]object{}, all[min((page-1)*size, len(all)):min(page*size, len(all))]...))
}

// selects applies the parameters since and state.
func (x *exchange) selects(changed time.Time, closed bool) bool {
	since, _ := time.Parse(time.RFC3339, x.r.FormValue("since"))
	return !changed.Before(since) && (!closed || x.r.FormValue("state") == "all")
}

func (x *exchange) link(item *Item) string {
	kind := "issues"
	if item.Head != "" {
		kind = "pull"
	}
	return fmt.Sprintf("https://%s/%s/%s/%d", x.repo.sim.host, x.repo.name, kind, item.Number)
}

func (x *exchange) issueJSON(item *Item) object {
	issue := object{
		"number": item.Number, "title": item.Title, "body": item.Body, "user": object{"login": item.Author}, "state": "open",
		"comments": len(item.Comments), "html_url": x.link(item), "created_at": item.created.UTC().Format(time.RFC3339),
	}
	if item.Closed {
		issue["state"] = "closed"
	}
	if item.Head != "" {
		issue["pull_request"] = object{"html_url": x.link(item)}
	}
	return issue
}

func (x *exchange) commentJSON(c Comment) object {
	return object{"id": c.id, "body": c.Body, "user": object{"login": c.Author}, "html_url": fmt.Sprint(x.link(x.item), "#issuecomment-", c.id)}
}

func (x *exchange) listIssues() {
	var all []object
	for _, item := range slices.Backward(x.repo.items) {
		if x.selects(item.created, item.Closed) {
			all = append(all, x.issueJSON(item))
		}
	}
	x.page(all)
}

func (x *exchange) listComments() {
	var all []object
	for _, c := range x.item.Comments {
		if x.selects(c.created, false) {
			all = append(all, x.commentJSON(c))
		}
	}
	x.page(all)
}

func (x *exchange) comment() {
	send(x.w, http.StatusCreated, x.commentJSON(x.repo.comment(x.item, Comment{Author: login, Body: x.sent.Body})))
}

func (x *exchange) create() {
	send(x.w, http.StatusCreated, x.issueJSON(x.add()))
}

func (x *exchange) add() *Item {
	sent := x.sent
	return x.repo.add(Item{Title: sent.Title, Body: sent.Body, Author: login, Head: sent.Head, Base: sent.Base, Draft: sent.Draft}, time.Now())
}
