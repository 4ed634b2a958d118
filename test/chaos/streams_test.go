package chaos

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// subscriber holds the latest events of one student's stream.
type subscriber struct {
	student, token string
	campaign       atomic.Pointer[httpapi.Campaign]
	claim          atomic.Pointer[httpapi.Claim]
}

// openStreams has half of the students keep a stream open until stop is called.
func (r *round) openStreams() (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	for n := range studentCount / 2 {
		v := &subscriber{student: fmt.Sprint("s", n)}
		v.token = testenv.SignToken(v.student, computeGroups(v.student)...)
		r.subscribers = append(r.subscribers, v)
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
				r.readStream(ctx, r.issuers[n%len(r.issuers)], v)
			}
		})
	}
	return func() { cancel(); running.Wait() }
}

func (r *round) readStream(ctx context.Context, issuer *process, v *subscriber) {
	response, err := testenv.OpenStream(ctx, issuer.url, r.key, v.token)
	if err != nil {
		return
	}
	defer response.Body.Close()
	assert.NoError(r, testenv.ReadStream(response.Body, func(c httpapi.Campaign) { v.campaign.Store(&c) }, v.claim.Store))
}

// checkStreams expects every stream of the idle campaign to converge to the GET responses.
func (r *round) checkStreams() {
	issuer := r.issuers[0]
	for _, v := range r.subscribers {
		testenv.WaitUntil(r, func(c *assert.CollectT) {
			var claim *httpapi.Claim
			if response := issuer.client.Do(load.Request{Method: http.MethodGet, Path: load.ClaimPath(r.key), Token: v.token}); response.Status != http.StatusNotFound {
				claim = new(response.Claim())
			}
			assert.Equal(c, claim, v.claim.Load(), "the stream of %s", v.student)

			expected := issuer.client.Do(load.Request{Method: http.MethodGet, Path: load.CampaignPath(r.key), Token: v.token}).Campaign()
			actual := v.campaign.Load()
			require.NotNil(c, actual)
			expected.ServerTime = actual.ServerTime
			assert.Equal(c, expected, *actual, "the stream of %s", v.student)
		})
	}
}
