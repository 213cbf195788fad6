<?xml version="1.0" encoding="UTF-8"?>
<!-- For `archiventory load`: one document a member. -->
<schema name="archiventory-1" version="1.6">
  <uniqueKey>id</uniqueKey>

  <fieldType name="string" class="solr.StrField" docValues="true"/>
  <!-- Matches, sorts and facets as a string does, but a value too long for the index is stored, not refused. -->
  <fieldType name="exact" class="solr.SortableTextField">
    <analyzer>
      <tokenizer class="solr.KeywordTokenizerFactory"/>
      <filter class="solr.LengthFilterFactory" min="0" max="8000"/>
    </analyzer>
  </fieldType>
  <fieldType name="words" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer class="solr.PatternTokenizerFactory" pattern="[^\p{L}\p{M}\p{N}]+"/>
      <filter class="solr.LengthFilterFactory" min="1" max="255"/>
      <filter class="solr.LowerCaseFilterFactory"/>
    </analyzer>
  </fieldType>
  <fieldType name="stored" class="solr.StrField" indexed="false" docValues="false"/>
  <fieldType name="long" class="solr.LongPointField" docValues="true"/>
  <fieldType name="double" class="solr.DoublePointField" docValues="true"/>
  <fieldType name="date" class="solr.DatePointField" docValues="true"/>
  <fieldType name="boolean" class="solr.BoolField"/>
  <fieldType name="point" class="solr.LatLonPointSpatialField" docValues="true"/>

  <field name="id" type="string" required="true"/>
  <field name="_version_" type="long" indexed="false" stored="false" useDocValuesAsStored="false"/>
  <field name="text" type="words" multiValued="true" stored="false"/>
  <field name="collection" type="exact"/>
  <field name="inventory" type="exact"/>
  <field name="parent" type="exact"/>
  <field name="missing" type="boolean"/>
  <field name="identifier" type="exact"/>
  <field name="container" type="exact"/>
  <field name="kind" type="exact"/>
  <field name="name" type="exact"/>
  <field name="extension" type="exact"/>
  <field name="mime" type="exact"/>
  <field name="format_name" type="exact"/>
  <field name="year" type="long"/>
  <field name="location" type="point"/>

  <!-- Properties, named as in a wide export. -->
  <field name="tika_mime" type="exact"/>
  <field name="unixfile_mime" type="exact"/>
  <field name="record_url" type="exact"/>
  <field name="record_declared_mime" type="exact"/>
  <field name="record_size" type="long"/>
  <field name="record_offset" type="long"/>
  <field name="record_length" type="long"/>
  <field name="record_depth" type="long"/>
  <field name="record_status" type="long"/>
  <field name="document_pages" type="long"/>
  <field name="record_date" type="date"/>
  <field name="exif_taken" type="date"/>
  <field name="document_created" type="date"/>
  <field name="document_modified" type="date"/>
  <field name="droid_extension_mismatch" type="boolean"/>
  <field name="droid_empty" type="boolean"/>
  <field name="document_encrypted" type="boolean"/>
  <field name="exif_gps_latitude" type="double"/>
  <field name="exif_gps_longitude" type="double"/>
  <field name="thumbnail_small" type="stored"/>
  <field name="thumbnail_medium" type="stored"/>

  <!-- Metadata Digger's names. -->
  <field name="file_path" type="exact"/>
  <field name="base_path" type="exact"/>
  <field name="file_type" type="exact"/>
  <field name="metadata_content" type="words"/>
  <field name="small_thumb" type="stored"/>
  <field name="medium_thumb" type="stored"/>
  <field name="md_jpeg_image_width" type="long"/>
  <field name="md_jpeg_image_height" type="long"/>
  <field name="md_exif_subifd_exif_image_width" type="long"/>
  <field name="md_exif_subifd_exif_image_height" type="long"/>
  <field name="md_gps_gps_satellites" type="long"/>
  <field name="md_exif_ifd0_datetime" type="date"/>
  <field name="md_exif_subifd_datetime_original" type="date"/>
  <field name="md_icc_profile_profile_datetime" type="date"/>
  <field name="md_gps_datetime" type="date"/>
  <field name="md_gps_md_location_lat_f" type="double"/>
  <field name="md_gps_md_location_long_f" type="double"/>
  <field name="md_gps_md_location" type="point"/>

  <dynamicField name="hash_*" type="exact"/>
  <dynamicField name="*" type="exact" multiValued="true"/>

  <copyField source="identifier" dest="text"/>
  <copyField source="format_name" dest="text"/>
  <copyField source="metadata_content" dest="text"/>
  <copyField source="exif_*" dest="text"/>
  <copyField source="document_*" dest="text"/>
  <copyField source="labels*" dest="text"/>
</schema>
