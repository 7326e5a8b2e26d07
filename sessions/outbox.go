package sessions

import (
	"slices"
	"time"

	"chatbot/internal/ids"
)

// maxOutbox is how many deliveries may wait before the thread takes no more
// questions or notices.
const maxOutbox = 64

// DeliveryID names a delivery within its thread.
type DeliveryID int

// Delivery is something that the thread is to show, and the posts that show it so
// far. It holds facts, not wording, and exactly one of its kinds is set. It leaves
// the outbox when its posts show its last state.
type Delivery struct {
	ID      DeliveryID `json:"id"`
	Created time.Time  `json:"created"`

	Answer   *Answer   `json:"answer,omitempty"`
	Status   *Status   `json:"status,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Proposal *Proposal `json:"proposal,omitempty"`
	Queued   *Queued   `json:"queued,omitempty"`
	Menu     *Menu     `json:"menu,omitempty"`
	Panel    *Panel    `json:"panel,omitempty"`
	Notice   *Notice   `json:"notice,omitempty"`

	// Withdrawn says that its posts are to be deleted.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Revision rises with each change above, and Shown is the last that was posted.
	Revision int    `json:"revision"`
	Shown    int    `json:"shown,omitempty"`
	Posted   Posted `json:"posted,omitzero"`
}

// Answer is the post that grows during a turn and then holds its result.
type Answer struct {
	Turn TurnID `json:"turn"`
	// Text holds, while the turn runs, at least all that has been posted.
	Text string `json:"text,omitempty"`
	// Result is set when the turn has ended, less its text and its tools.
	Result *Result `json:"result,omitempty"`
	Tools  int     `json:"tools,omitempty"`
}

// Status is a running turn's progress and Stop button, once its answer is apart.
type Status struct {
	Turn TurnID `json:"turn"`
}

// Queued says that a question waits.
type Queued struct {
	Turn  TurnID `json:"turn"`
	Ahead int    `json:"ahead"`
}

// Menu asks which repository the thread is about.
type Menu struct {
	Repos []string `json:"repos"`
}

// Panel shows the session's settings, until the next turn starts.
type Panel struct {
	Settings []Setting `json:"settings"`
}

// Setting is one config option of the agent's, with one page of its choices.
type Setting struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Current string   `json:"current"`
	Choices []Choice `json:"choices,omitempty"`
}

// Choice is an item of a menu.
type Choice struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Notice is the gateway's own word to the thread.
type Notice struct {
	// Line is plain text, and Text is Markdown to show below it.
	Line string `json:"line"`
	Text string `json:"text,omitempty"`
	// FileName and File are set when it comes with a file. File is stored apart, so
	// that the record stays small: see [Claim.WithFile].
	FileName string `json:"file_name,omitempty"`
	File     []byte `json:"-"`
}

// Posted is what the platform holds of a delivery.
type Posted struct {
	Posts []Post `json:"posts,omitempty"`
	// Made counts the posts made, so that each has a nonce of its own.
	Made int `json:"made,omitempty"`
	// Unsure is set when one more may exist. It is stored before any post but the
	// first is attempted.
	Unsure bool `json:"unsure,omitempty"`
	// Filing is stored before its file is attempted, and Filed after.
	Filing bool `json:"filing,omitempty"`
	Filed  bool `json:"filed,omitempty"`
	// Stalled is set once it has been failing for a while, and holds up no later one.
	Stalled bool `json:"stalled,omitempty"`
	// NoFile and NoPages record that the platform refused one form of the content.
	NoFile  bool `json:"no_file,omitempty"`
	NoPages bool `json:"no_pages,omitempty"`

	// Apart is set once an answer's text goes out in ways that only add to it. Its
	// first post has then gone to a [Status].
	Apart bool `json:"apart,omitempty"`
	// Cuts are the offsets in an answer's text at which a post has been ended early.
	Cuts []int `json:"cuts,omitempty"`
	// Starting is stored before a stream is started, and is a time before that by
	// the platform's clock.
	Starting time.Time `json:"starting,omitzero"`
}

// Post is one message of ours.
type Post struct {
	ID ids.Message `json:"id"`
	// Digest stands for what it shows, and is empty if that is not known.
	Digest string `json:"digest,omitempty"`
	// Live is set while it may be a stream that has not ended, which can be neither
	// edited nor deleted.
	Live bool `json:"live,omitempty"`
}

// Due reports whether the delivery's posts are behind. A running turn's always are.
func (d Delivery) Due() bool { return d.Shown != d.Revision || d.Growing() }

// Growing reports whether the delivery follows a running turn.
func (d Delivery) Growing() bool { return d.Follows() != "" }

// Follows returns the running turn whose progress the delivery shows, or "".
func (d Delivery) Follows() TurnID {
	switch {
	case d.Answer != nil && d.Answer.Result == nil:
		return d.Answer.Turn
	case d.Status != nil && !d.Withdrawn:
		return d.Status.Turn
	}
	return ""
}

// last reports whether the delivery can change no more.
func (d Delivery) last() bool {
	return d.Withdrawn || d.Notice != nil ||
		d.Answer != nil && d.Answer.Result != nil ||
		d.Proposal != nil && d.Proposal.Closed() ||
		d.Approval != nil && d.Approval.Verdict != nil
}

// doubt allows for a write that an owner made, and died before recording.
func (d *Delivery) doubt() {
	if !d.Due() {
		return
	}
	d.Posted.Unsure = d.Posted.Unsure || d.Posted.Made == 0 && len(d.Posted.Posts) == 0
	if n := len(d.Posted.Posts); n > 0 {
		d.Posted.Posts[n-1].Digest = ""
	}
}

// Notify tells the thread something, unless its posts are backed up.
func (t *Thread) Notify(n Notice) {
	if t.backedUp() {
		return
	}
	t.deliver(Delivery{Notice: &n})
	if len(n.File) > 0 {
		t.with.marks = append(t.with.marks, Value{Key: fileKey(t.ID, t.LastDelivery), Data: string(n.File), TTL: redeliveryWindow})
	}
	n.File = nil
}

// ShowPanel takes back the panel that is showing, and posts this one unless it is nil.
func (t *Thread) ShowPanel(p *Panel) {
	t.withdraw(func(d *Delivery) bool { return d.Panel != nil })
	if p != nil {
		t.deliver(Delivery{Panel: p})
	}
}

// RevisePanel changes the panel that is showing, if there is one.
func (t *Thread) RevisePanel(p *Panel) {
	if d := t.find(func(d *Delivery) bool { return d.Panel != nil && !d.Withdrawn }); d != nil {
		// The menus must be reset even if nothing has changed: they show what was picked.
		d.Panel = p
		d.Revision++
	}
}

// Delivery returns a delivery that is still in the outbox, or nil.
func (t *Thread) Delivery(id DeliveryID) *Delivery {
	return t.find(func(d *Delivery) bool { return d.ID == id })
}

// Record notes what the platform now holds of a delivery. A stop reaction on any
// of its posts finds the thread from then on.
func (t *Thread) Record(id DeliveryID, posted Posted) {
	d := t.Delivery(id)
	if d == nil {
		return
	}
	for _, post := range posted.Posts {
		if !slices.ContainsFunc(d.Posted.Posts, func(known Post) bool { return known.ID == post.ID }) {
			t.Link(post.ID)
		}
	}
	was := d.Posted
	if d.Posted = posted; posted.Apart && !was.Apart {
		status := Delivery{Status: &Status{Turn: d.Answer.Turn}, Withdrawn: !d.Growing(), Posted: Posted{Made: len(was.Posts)}}
		for _, post := range was.Posts {
			status.Posted.Posts = append(status.Posted.Posts, Post{ID: post.ID})
		}
		t.deliver(status)
	}
}

// Discard has a post deleted that another has replaced.
func (t *Thread) Discard(post Post) {
	t.deliver(Delivery{Withdrawn: true, Posted: Posted{Posts: []Post{post}}})
}

// Draft keeps a running turn's text, so that an interruption can still show it.
func (t *Thread) Draft(id DeliveryID, text string) {
	if d := t.Delivery(id); d != nil && d.Answer != nil && d.Growing() && len(text) > len(d.Answer.Text) {
		d.Answer.Text = text
	}
}

// Delivered notes that a delivery's posts show this revision.
func (t *Thread) Delivered(id DeliveryID, revision int) {
	if d := t.Delivery(id); d != nil {
		d.Shown = revision
	}
	t.Outbox = t.without(func(d Delivery) bool { return d.last() && !d.Due() })
}

// Abandon gives up a delivery that cannot be posted. Nobody can press a card
// that is not there, so the agent is refused at once; and a turn that nobody can
// watch or stop is stopped.
func (t *Thread) Abandon(id DeliveryID) {
	if d := t.Delivery(id); d != nil && d.Growing() {
		t.Stop(Person{Name: "the gateway, which could not post here"}, Aim{Turn: d.Follows(), Sent: t.Turn.Sent})
	}
	if d := t.Delivery(id); d != nil && d.Approval != nil && d.Approval.Verdict == nil {
		t.settle(d, Verdict{Approval: d.Approval.ID, State: Unshown})
	}
	if d := t.Delivery(id); d != nil && d.Proposal != nil {
		t.closeProposals(Outdated, func(p *Proposal) bool { return p == d.Proposal })
		t.Delivered(id, d.Revision) // one that has been accepted stays, to be written
		return
	}
	t.Outbox = t.without(func(d Delivery) bool { return d.ID == id })
}

// without returns the outbox less some deliveries, whose files are then deleted.
func (t *Thread) without(gone func(Delivery) bool) []Delivery {
	for _, d := range t.Outbox {
		if gone(d) && d.Notice != nil && d.Notice.FileName != "" {
			t.with.marks = append(t.with.marks, Value{Key: fileKey(t.ID, d.ID)})
		}
		if gone(d) && d.Proposal != nil {
			t.keepPreview(d.Proposal.ID, "")
		}
	}
	return slices.DeleteFunc(t.Outbox, gone)
}

func (t *Thread) deliver(d Delivery) {
	t.LastDelivery++
	d.ID, d.Created, d.Revision = t.LastDelivery, t.Updated, 1
	t.Outbox = append(t.Outbox, d)
}

func (t *Thread) withdraw(match func(*Delivery) bool) {
	for i := range t.Outbox {
		if d := &t.Outbox[i]; !d.Withdrawn && match(d) {
			d.Withdrawn = true
			d.Revision++
		}
	}
}

func (t *Thread) backedUp() bool { return len(t.Outbox) >= maxOutbox }

func (t *Thread) answer(id TurnID) *Delivery {
	return t.find(func(d *Delivery) bool { return d.Answer != nil && d.Answer.Turn == id })
}

func (t *Thread) find(match func(*Delivery) bool) *Delivery {
	for i := range t.Outbox {
		if match(&t.Outbox[i]) {
			return &t.Outbox[i]
		}
	}
	return nil
}
