# A lecture with 100 seats and a waitlist. It opens as soon as it is applied and stays open.
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: ai-lecture
spec:
  title: Special lecture on AI
  capacity: 100
  waitlist: {size: 50}
  listed: true
  # To schedule it, give times with their offset from UTC:
  # opensAt: "2027-03-02T10:00:00+09:00"
  # closesAt: "2027-03-02T18:00:00+09:00"
