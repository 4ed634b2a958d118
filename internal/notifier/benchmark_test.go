package notifier_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/firstcome/firstcome/internal/notifier/delivery"
)

// benchmarkDelivery times a notifier from its start until it has delivered b.N grants from the log.
func benchmarkDelivery(b *testing.B, channel string, config delivery.Config) {
	f := newFixture(b)
	c := f.createCampaign(b.N)
	f.startNotifier(config).stop()
	for batch := range slices.Chunk(newClaimsWithEmail(b.N), 200) {
		f.commit(c, batch...)
	}
	b.ResetTimer()
	f.startNotifier(config)
	// More frequent polling would distort the measurement.
	for lag := 1.0; lag > 0; time.Sleep(100 * time.Millisecond) {
		var err error
		if _, lag, err = f.Ledger.MeasureOutbox(b.Context(), channel); err != nil {
			b.Fatal(err)
		}
	}
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "messages/s")
}

func BenchmarkWebhook(b *testing.B) { benchmarkDelivery(b, "webhook", startReceiver(b, nil).config) }

func BenchmarkWebhookThatTakes50ms(b *testing.B) {
	slow := func(*http.Request, delivery.Payload) int { time.Sleep(50 * time.Millisecond); return http.StatusOK }
	benchmarkDelivery(b, "webhook", startReceiver(b, slow).config)
}

func BenchmarkEmail(b *testing.B) {
	benchmarkDelivery(b, "email", delivery.Config{Email: delivery.Email{URL: startInbox(b, "--max", "0").SMTP(), From: sender}})
}
