package githubsim

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"slices"
	"strings"
)

// may reports whether the token has a permission, such as "issues=write", in a repository.
func (s *Sim) may(repo *Repo, permission string) bool {
	resource, level, _ := strings.Cut(permission, "=")
	switch g := s.grant; {
	case level == "read" && !repo.Private:
		return true
	case g.Scopes != nil:
		return slices.Contains(g.Scopes, "repo") || !repo.Private && slices.Contains(g.Scopes, "public_repo")
	default:
		return slices.Contains(g.Permissions, permission) || slices.Contains(g.Permissions, resource+"=write")
	}
}

// admit answers a call of the API that is not allowed, and otherwise returns its repository.
func (s *Sim) admit(w http.ResponseWriter, r *http.Request, permission string) *Repo {
	repo, given := s.repos[r.PathValue("owner")+"/"+r.PathValue("name")], r.Header.Get("Authorization")
	signed := given == "Bearer "+s.Token
	if signed && s.grant.Scopes != nil {
		w.Header().Set("X-OAuth-Scopes", strings.Join(s.grant.Scopes, ", "))
	}
	switch {
	case given != "" && !signed:
		refuse(w, http.StatusUnauthorized, "Bad credentials")
	case !signed && r.Method != http.MethodGet:
		refuse(w, http.StatusUnauthorized, "Requires authentication")
	case repo == nil || !signed && repo.Private || !s.may(repo, permission) && s.grant.Scopes != nil:
		refuse(w, http.StatusNotFound, "Not Found")
	case !s.may(repo, permission):
		w.Header().Set("X-Accepted-GitHub-Permissions", permission)
		refuse(w, http.StatusForbidden, "Resource not accessible by personal access token")
	default:
		return repo
	}
	return nil
}

// serveGit is git's own http-backend, behind GitHub's rules of access.
func (s *Sim) serveGit(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	s.spoil(w, r, func(w http.ResponseWriter) {
		name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), ".git/")
		_, password, signed := r.BasicAuth()
		repo, permission := s.repos[name], "contents=read"
		if strings.HasSuffix(r.URL.RequestURI(), "git-receive-pack") {
			permission = "contents=write"
		}
		switch open := repo != nil && !repo.Private && permission == "contents=read"; {
		case signed && password != s.Token || !signed && !open:
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		case repo == nil:
			http.Error(w, "Repository not found.", http.StatusNotFound)
		case !s.may(repo, permission):
			http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
		default:
			program, _ := exec.LookPath("git")
			env := append(gitEnv(), "GIT_PROJECT_ROOT="+s.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+login)
			(&cgi.Handler{Path: program, Args: []string{"-c", "receive.fsckObjects=true", "http-backend"}, Env: env}).ServeHTTP(w, r)
		}
	})
}
