// Package sessions holds what the gateway knows of each thread, so that any
// replica, or the next start, can go on where another left off.
//
// A [Thread] is one versioned record, changed only by its methods, which are
// pure: they touch the record and list what else belongs in the same write, such
// as audit events. A [Store] applies them by compare-and-swap over a [Backend],
// of which there are two, redisstore and boltstore.
//
// Anyone may add to a thread through [Store.Update]. Only its owner, who holds a
// [Claim] under a live [Lease], runs its turns and makes its posts.
package sessions
