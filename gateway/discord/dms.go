package discord

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"
)

// Discord will not list a bot's DMs, so the ledger holds the latest, newest first,
// for catching up.
const (
	dmsKey = prefix + "dms"
	maxDMs = 100
)

func dmChannel(id snowflake) channel { return channel{ID: id, Type: discordgo.ChannelTypeDM} }

func (in *inbox) recallDMs(ctx context.Context) ([]snowflake, error) {
	stored, err := in.cfg.Ledger.Recall(ctx, dmsKey)
	var dms []snowflake
	for id := range strings.FieldsSeq(stored) {
		dms = append(dms, parseSnowflake(id))
	}
	return dms, err
}

// rememberDM does its best: after a failure, the channel's next message tries again.
func (in *inbox) rememberDM(ctx context.Context, id snowflake) {
	in.dms.Lock()
	defer in.dms.Unlock()
	dms, err := in.recallDMs(ctx)
	at := slices.Index(dms, id)
	if err != nil || 0 <= at && at < maxDMs/2 {
		return // far enough from falling off the end
	}
	dms = slices.Insert(slices.DeleteFunc(dms, func(other snowflake) bool { return other == id }), 0, id)
	_ = in.cfg.Ledger.Remember(ctx, dmsKey, strings.Trim(fmt.Sprint(dms[:min(len(dms), maxDMs)]), "[]"), ledgerTTL)
}
