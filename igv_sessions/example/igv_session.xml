<?xml version='1.0' encoding='UTF-8'?>
<Session genome="genome/simulated-daaf3369.json" locus="d20220512:34200001-37800000" version="8">
 <Resources>
  <Resource path="genome/hours.bed" name="Clock" />
  <Resource path="tracks/dark.bed" name="dark" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/events.bed" name="events" />
  <Resource path="tracks/BC/events.bed" name="BC events" />
  <Resource path="tracks/BC/recorded.bed" name="BC recorded" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BC/visible.bed" name="BC visible" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BC/location.bed" name="BC location" />
  <Resource path="tracks/BC/moving.bed" name="BC moving" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BC/speed.bw" name="BC speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:270.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/BM/events.bed" name="BM events" />
  <Resource path="tracks/BM/recorded.bed" name="BM recorded" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BM/visible.bed" name="BM visible" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BM/location.bed" name="BM location" />
  <Resource path="tracks/BM/moving.bed" name="BM moving" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BM/speed.bw" name="BM speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:270.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/BC--BM/proximity.bed" name="BC + BM proximity" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BC--BM/distance.bw" name="BC + BM distance (px)" trackLine="track autoScale=off viewLimits=0.0:1000.0 windowingFunction=mean color=0,114,178" />
 </Resources>
</Session>