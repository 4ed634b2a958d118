# A draw: everyone who claims before draw.at has the same chance.
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: concert-draw
spec:
  title: Spring festival concert
  capacity: 200
  waitlist: {size: 100}
  listed: true
  draw:
    at: "2099-05-01T12:00:00+09:00" # Put your own time here. It must be in the future.
