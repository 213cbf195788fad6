<?xml version="1.0" encoding="UTF-8"?>
<config>
  <luceneMatchVersion>9.0</luceneMatchVersion>
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog/>
    <!-- Keeps the transaction log short during a long load. Documents appear with the load's closing commit. -->
    <autoCommit>
      <maxTime>30000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
  </updateHandler>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="df">text</str>
    </lst>
  </requestHandler>
</config>
